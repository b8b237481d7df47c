import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { isJsonObject, JsonError, parseJson, type Json, type JsonObject } from '@penstock/json';
import { CliError } from '../failures';

/** Far past any server's limit, but shallow enough to print. */
const DEEPEST = 512;

/** Text that was read but cannot be parsed. */
export class MalformedError extends CliError {}

/** Reads a file, or standard input for `-`. */
export function readBytes(path: string): Promise<Buffer> {
  return (path === '-' ? buffer(process.stdin) : readFile(path)).catch((error: Error) => {
    throw new CliError(`Cannot read ${path}: ${error.message}`);
  });
}

export async function readText(path: string): Promise<string> {
  const bytes = await readBytes(path);
  // This and the YAML parser are loaded only for a file, since most commands read none.
  const { decodeText } = await import('@penstock/service-kit/requests/text');
  const text = decodeText(bytes);
  if (text === undefined) {
    throw new MalformedError(`${nameOf(path)} is not UTF-8 text. Save it as UTF-8.`);
  }
  return text;
}

/** Reads a secret, which is kept off the command line, where other users could see it. */
export async function readSecret(path: string): Promise<string> {
  if (path === '-' && process.stdin.isTTY) {
    process.stderr.write('Type the value, then Enter and Ctrl-D.\n');
  }
  // The line break that `echo` or an editor adds is no part of the value.
  return (await readText(path)).replace(/\r?\n$/, '');
}

/** Reads a file as YAML if its name says so, and otherwise as JSON. */
export async function readDocument(path: string): Promise<Json> {
  const text = await readText(path);
  if (text.trim() === '') throw new MalformedError(`${nameOf(path)} is empty.`);
  const isYaml = /\.ya?ml$/i.test(path) || (!/\.json$/i.test(path) && !/^\s*[[{]/.test(text));
  if (!isYaml) return jsonOf(text, nameOf(path));
  const parsed = (await import('@penstock/json/yaml')).parseYaml(text);
  if ('fault' in parsed) {
    throw new MalformedError(`${nameOf(path)} is not valid YAML: ${parsed.fault}`);
  }
  return parsed.value;
}

/** Reads a JSON argument: the text itself, `@file`, or `-` for standard input. */
export async function readJsonArgument(argument: string, what: string): Promise<Json> {
  if (argument === '-') return jsonOf(await readText('-'), nameOf('-'));
  return argument.startsWith('@') ? readDocument(argument.slice(1)) : jsonOf(argument, what);
}

/** Reads a file that has a JSON object on each line, or one JSON list of objects. */
export async function readObjects(path: string): Promise<{ place: string; object: JsonObject }[]> {
  const text = await readText(path);
  const objectAt = (place: string, object: Json) => {
    if (isJsonObject(object)) return { place, object };
    throw new MalformedError(`${nameOf(path)}, ${place}, is not a JSON object.`);
  };
  const list = /^\s*\[/.test(text) ? jsonOf(text, nameOf(path)) : undefined;
  if (Array.isArray(list)) return list.map((item, index) => objectAt(`item ${index + 1}`, item));
  return text.split(/\r\n?|\n/).flatMap((line, index) => {
    const place = `line ${index + 1}`;
    return line.trim() === '' ? [] : objectAt(place, jsonOf(line, `${nameOf(path)}, ${place},`));
  });
}

function jsonOf(text: string, what: string): Json {
  try {
    return parseJson(text, { maxDepth: DEEPEST });
  } catch (error) {
    throw error instanceof JsonError ? new MalformedError(`${what} ${error.message}.`) : error;
  }
}

function nameOf(path: string): string {
  return path === '-' ? 'Standard input' : path;
}
