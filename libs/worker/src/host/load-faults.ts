import { sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf } from '@penstock/sdk/errors';
import type { Fault } from '../protocol';

export const USE_OUR_RESTATE = 'Import { restate } from "penstock/sdk".';

const OWN_FOLDER = fileURLToPath(new URL('.', import.meta.url));

/** A path and its line, as a stack's frame or a syntax error has them. */
const LOCATION = /(?:^\s*|at (?:async )?|\()(?:file:\/\/)?(\/[^\n:]+\.[cm]?[jt]sx?):(\d+)/gm;

export function isAuthors(path: string): boolean {
  return !path.includes(`${sep}node_modules${sep}`) && !path.startsWith(OWN_FOLDER);
}

/** Says why a file did not load, and at which line of the author's own code. */
export function faultOf(error: unknown): Fault {
  const text = error instanceof Error ? `${error.message}\n${error.stack}` : '';
  const at = [...text.matchAll(LOCATION)]
    .map(([, path = '', line]) => ({ path, line: Number(line) }))
    .find(({ path }) => isAuthors(path));
  const cause = messageOf(error).split('\n', 1).join().trim();
  const hint = cause.includes("'@restatedev/restate-sdk") ? `. ${USE_OUR_RESTATE}` : '';
  return { message: `It does not load: ${cause}${hint}`, ...(at && { at }) };
}
