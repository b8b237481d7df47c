import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { z } from 'zod';

/** Reads the words for a page, which the code itself cannot give, from a file in `notes`. */
export function readNotes<Notes>(file: string, schema: z.ZodType<Notes>): Notes {
  return schema.parse(parse(readFileSync(new URL(`notes/${file}`, import.meta.url), 'utf8')));
}

/** Throws unless the notes describe all that the code has, and nothing else. */
export function requireSameNames(what: string, inCode: string[], inNotes: string[]): void {
  const faults = [
    ...inCode.filter((name) => !inNotes.includes(name)).map((name) => `"${name}" has no note`),
    ...inNotes.filter((name) => !inCode.includes(name)).map((name) => `"${name}" does not exist`),
  ];
  if (faults.length > 0) {
    throw new Error(`Among ${what}, ${faults.join(' and ')}. See apps/reference/src/notes.`);
  }
}
