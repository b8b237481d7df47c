import { readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { ProblemDocument } from '@penstock/api';
import { isJsonObject, ownMember, parsePlain, printJson, type Json } from '@penstock/json';
import { parseYaml } from '@penstock/json/yaml';
import { decodeText } from '@penstock/service-kit/requests/text';
import { findViolations, unknownName } from '@penstock/validation';
import type { z } from 'zod';
import type { Fault } from '../protocol';

export type Problem = ProblemDocument;

export function fault(file: string, message: string, line: number | null = null): Problem {
  return { file, line, message: message.toWellFormed(), warning: false };
}

export function warning(file: string, message: string, line: number | null = null): Problem {
  return { ...fault(file, message, line), warning: true };
}

export function problemOf(folder: string, file: string, { message, at }: Fault): Problem {
  const where = at && relative(folder, at.path);
  if (!at || where === file) return fault(file, message, at?.line);
  return fault(file, `${message} (in ${where}:${at.line})`);
}

export function problemLine({ file, line, message, warning: isWarning }: Problem): string {
  return `${file}${line ? `:${line}` : ''}: ${isWarning ? 'warning: ' : ''}${message}`;
}

export interface Document<Settings> {
  /** Unset if the file has a fault. */
  settings: Settings | undefined;
  /** What follows the frontmatter. */
  body: string;
  problems: Problem[];
}

const FRONTMATTER = /^(\s*)---[ \t]*\n(?:([^]*?)\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)/;

/**
 * Reads the settings of a YAML file, or those in a Markdown file's frontmatter. `pointers` say
 * where a setting belongs that people expect here.
 */
export async function readDocument<Schema extends z.ZodObject>(
  folder: string,
  file: string,
  schema: Schema,
  pointers: Record<string, string> = {},
): Promise<Document<z.output<Schema>>> {
  const refused = (...problems: Problem[]) => ({ settings: undefined, body: '', problems });
  const text = await readText(folder, file);
  if (typeof text !== 'string') return refused(text);
  const parts = file.endsWith('.md') ? splitMarkdown(text) : { yaml: text, body: '' };
  if (!parts) return refused(fault(file, 'Its frontmatter has no "---" to close it.', 1));
  const parsed = readYaml(file, parts.yaml);
  if (!('value' in parsed)) return refused(parsed);
  const value = parsed.value ?? {};
  if (!isJsonObject(value)) {
    return refused(fault(file, 'Its settings must be lines of "name: value".'));
  }

  const lineOf = (path: string) => {
    const [key] = path.split(/[.[]/);
    return (
      parts.yaml.split('\n').findIndex((line) => line.split(':')[0]?.trim() === key) + 1 || null
    );
  };
  const given = parsePlain(printJson(value));
  const violations = findViolations(schema, given);
  if (violations.length > 0) {
    return refused(
      ...violations.map(({ path, message }) => fault(file, `${path}: ${message}`, lineOf(path))),
    );
  }
  const known = Object.keys(schema.shape);
  const problems = Object.keys(value)
    .filter((key) => !known.includes(key))
    .map((key) => {
      const pointer = ownMember(pointers, key);
      const message = pointer && `"${key}" has no effect here. ${pointer}`;
      return warning(file, message ?? unknownName('setting', key, known), lineOf(key));
    });
  return { settings: schema.parse(given), body: parts.body.trim(), problems };
}

export async function readText(folder: string, file: string): Promise<string | Problem> {
  try {
    const text = decodeText(await readFile(join(folder, file)));
    // UTF-16 without its mark is valid UTF-8, in which no frontmatter would be found.
    if (text !== undefined && !text.includes('\0')) return text.replace(/\r\n?/g, '\n');
    return fault(file, 'It is not UTF-8 text. Save it as UTF-8.');
  } catch (error) {
    return fault(file, String(error));
  }
}

export function readYaml(file: string, text: string): { value: Json } | Problem {
  const parsed = parseYaml(text);
  if ('value' in parsed) return parsed;
  const [, line, message = parsed.fault] = /^line (\d+): ([^]*)/.exec(parsed.fault) ?? [];
  return fault(file, `It is not valid YAML: ${message}`, Number(line) || null);
}

/** The YAML keeps its place, so that its lines have their numbers in the file. */
function splitMarkdown(text: string): { yaml: string; body: string } | undefined {
  const [whole, lead = '', yaml = ''] = FRONTMATTER.exec(text) ?? [];
  if (whole) return { yaml: `${lead}\n${yaml}`, body: text.slice(whole.length) };
  return /^\s*---[ \t]*(?:\n|$)/.test(text) ? undefined : { yaml: '', body: text };
}
