import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { POSTGRES, requireInstallation } from '@penstock/local-stack';

/** The text, and its bytes as a dump or JSON would write them: in hex, and in base64 at each alignment. */
function formsOf(text) {
  const inBase64 = [0, 1, 2].map((shift) =>
    Buffer.from(' '.repeat(shift) + text)
      .toString('base64')
      .slice(4, -4),
  );
  return [text, Buffer.from(text).toString('hex'), ...inBase64];
}

export const holds = (content, value) => formsOf(value).some((form) => content.includes(form));

/** The tables whose rows in `pg_dump` hold a value. */
export function tablesWith(stack, value) {
  const { folder, env } = requireInstallation(POSTGRES);
  const options = { env, encoding: 'utf8', maxBuffer: 2 ** 29 };
  const tables = execFileSync(join(folder, 'pg_dump'), [stack.dev.databaseUrl], options).split(
    /^COPY /m,
  );
  return tables.filter((rows) => holds(rows, value)).map((rows) => rows.split(' ', 1)[0]);
}

/** The files of a stack that hold a value: those of Postgres, NATS and Restate, and the logs. */
export function filesWith(stack, value) {
  const contentOf = (path) => {
    try {
      return readFileSync(path);
    } catch (error) {
      // The servers remove files as they go.
      if (error.code === 'ENOENT') return '';
      throw error;
    }
  };
  return readdirSync(stack.folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.path, entry.name))
    .filter((path) => holds(contentOf(path), value))
    .map((path) => relative(stack.folder, path));
}
