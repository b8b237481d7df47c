import { isJsonObject, measureJson, ownMember, type Json, type JsonObject } from '@penstock/json';
import { Drafts } from '../runtime/drafts';
import type { Scope } from '../runtime/scope';
import { invalidValue, StepError, tooLarge } from '../runtime/step-error';
import { describe } from '../values/describe';
import { indexOf, parsePath, SyntaxFault, type Path } from './parse';
import { builtInRoot } from './read';

const FORBIDDEN_SEGMENTS = new Set(['__proto__', 'constructor', 'prototype']);

/** Reads a path that is to be written to. */
export function parseTarget(text: string): Path {
  const path = parsePath(text);
  const forbidden = path.segments.find((segment) => FORBIDDEN_SEGMENTS.has(segment));
  if (forbidden) throw new SyntaxFault(`A target cannot have a "${forbidden}" segment.`);
  if (builtInRoot(path)) throw new SyntaxFault(`${path.segments[0]} can be read, but not set.`);
  return path;
}

export type Writer = (scope: Scope, value: Json) => Scope;

/** The writer creates missing parents, and keeps the data within its size and depth limits. */
export function compileWriter(text: string): Writer {
  const path = parseTarget(text);
  // As if every parent were new: its name, a colon, a comma and a pair of braces.
  const parentBytes = measureJson(path.segments).bytes + 3 * path.segments.length;

  return (scope, value) => {
    const { limits } = scope.run;
    const size = measureJson(value, limits.maxPayloadBytes);
    if (path.segments.length + size.depth > limits.maxDepth) {
      throw new StepError(
        'size_limit',
        `Setting ${text} would nest the data deeper than the limit of ${limits.maxDepth} levels`,
      );
    }

    scope.run.onWrite?.(value, path.segments);
    const data = withMember(scope.data, 0, { path, value, drafts: scope.drafts });
    let dataBytes = scope.dataBytes + parentBytes + size.bytes;
    if (dataBytes > limits.maxPayloadBytes) {
      dataBytes = measureJson(data, limits.maxPayloadBytes).bytes;
      if (dataBytes > limits.maxPayloadBytes) throw tooLarge(`With ${text}, the data`, limits);
    }
    return { ...scope, data, dataBytes };
  };
}

/** The writer for a node's `saveAs`, or `undefined` if the node saves nothing. */
export function compileSaveAs(saveAs: string | undefined): Writer | undefined {
  return saveAs === undefined ? undefined : compileWriter(saveAs);
}

/** Sets a path outside a run. The result is `undefined` where a run's step would have failed. */
export function writePath(target: string, data: JsonObject, value: Json): JsonObject | undefined {
  try {
    return withMember(data, 0, { path: parseTarget(target), value, drafts: new Drafts() });
  } catch (error) {
    if (error instanceof StepError) return undefined;
    throw error;
  }
}

interface Write {
  path: Path;
  value: Json;
  drafts: Drafts;
}

function withMember(object: JsonObject, level: number, write: Write): JsonObject {
  const name = write.path.segments[level] ?? '';
  const member = withValue(ownMember(object, name), level + 1, write);
  return write.drafts.withMember(object, name, member);
}

function withValue(current: Json | undefined, level: number, write: Write): Json {
  const { path, value } = write;
  const segment = path.segments[level];
  if (segment === undefined) return value;
  if (current === undefined || current === null) {
    return withValue(path.listLevels.includes(level) ? [] : {}, level, write);
  }
  if (isJsonObject(current)) return withMember(current, level, write);

  const refuse = (found: string) =>
    invalidValue(`Cannot set ${path.text}: ${path.segments.slice(0, level).join('.')} is ${found}`);
  if (!Array.isArray(current)) throw refuse(`${describe(current)}, not an object`);
  const index = indexOf(segment);
  if (index === undefined || index > current.length) throw refuse(`a list of ${current.length}`);
  return current.toSpliced(index, 1, withValue(current[index], level + 1, write));
}

/** The remover takes members and elements away, and passes over those that are not there. */
export function compileRemover(targets: string[]): (scope: Scope) => Scope {
  // From the end of each list and once each, so that no removal moves what another one names.
  const paths = targets.map((text) => parseTarget(text).segments).toSorted(lastFirst);
  const distinct = [
    ...new Map(paths.map((segments) => [JSON.stringify(segments), segments])).values(),
  ];
  return (scope) => ({ ...scope, data: distinct.reduce(withoutMember, scope.data) });
}

function lastFirst(left: string[], right: string[]): number {
  const sortKey = (segments: string[]) => segments.map((each) => each.padStart(10, '0')).join('.');
  return sortKey(left) < sortKey(right) ? 1 : -1;
}

function withoutMember(object: JsonObject, [name = '', ...below]: string[]): JsonObject {
  if (!Object.hasOwn(object, name)) return object;
  const { [name]: child = null, ...others } = object;
  return below.length === 0 ? others : { ...object, [name]: withoutValue(child, below) };
}

function withoutValue(current: Json, segments: string[]): Json {
  if (isJsonObject(current)) return withoutMember(current, segments);
  const [segment = '', ...below] = segments;
  const index = indexOf(segment);
  if (!Array.isArray(current) || index === undefined || index >= current.length) return current;
  return below.length === 0
    ? current.toSpliced(index, 1)
    : current.with(index, withoutValue(current[index] ?? null, below));
}
