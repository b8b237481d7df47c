import {
  parsePath,
  pathsInFormula,
  placeholdersIn,
  printSegments,
  writesOf,
} from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';
import { isWithin } from '../forms/paths';
import { listOf, objectOf, textOf } from '../forms/schema';
import { modelOf, type Definition, type NodeModel } from '../graph/model';

const MOST_FIELDS = 30;
const PATH_MEMBERS = /^(?:field|from|items|\w+From)$/;
/** Their members are named by the author, so a `from` there is no path. */
const TEMPLATE_MEMBERS = /^(?:body|request|metadata|headers|about|reach|widget)$/;
const CONSTANT_MEMBERS = /^(?:value|payload|rows|\w+Schema)$/;

const isUnder = (path: string, names: string[]) =>
  names.some((name) => name !== '' && isWithin(path, name));

const pathsFilledInto = (value: Json) => placeholdersIn(value).map(({ path }) => path);

function pathsReadBy(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(pathsReadBy);
  if (!isJsonObject(value)) return pathsFilledInto(value);
  return Object.entries(value).flatMap(([name, member]) => {
    if (name === 'formula') {
      return pathsInFormula(textOf(member)).map(
        ([root, ...rest]) =>
          (root ?? '') + printSegments(rest, (level) => /^\d+$/.test(rest[level] ?? '')),
      );
    }
    // The `field` of a rule or a `validate` only labels its violation.
    if (name === 'field' && 'conditions' in value) return [];
    if (typeof member === 'string' && PATH_MEMBERS.test(name)) {
      return name === 'resultFrom' ? [] : member;
    }
    // The paths in the `where` of a `some` or an `every` start at an element.
    if (CONSTANT_MEMBERS.test(name) || (name === 'where' && 'op' in value)) return [];
    if (TEMPLATE_MEMBERS.test(name)) return pathsFilledInto(member);
    const paths = name === 'definition' ? inputPathsOf(member) : pathsReadBy(member);
    return paths.filter((path) => !isUnder(path, [textOf(value.as ?? objectOf(value.each).as)]));
  });
}

/** Each node comes after one that leads to it. */
function inOrderOfRunning(definition: Definition): Set<NodeModel> {
  const { nodes, edges } = modelOf(definition);
  const entered = new Set(edges.map(({ to }) => to));
  const reached = new Set(nodes.filter((each) => each.node.type === 'start' || !entered.has(each)));
  for (const each of reached) for (const { from, to } of edges) if (from === each) reached.add(to);
  return new Set([...reached, ...nodes]);
}

/** `$root.vars.MAX` is the input's own member, which `["vars"].MAX` names too. */
function withoutRoot(path: string): string {
  return path.replace(/^\$root\.(vars|secrets)\./, '["$1"].').replace(/^\$root\./, '');
}

function isOfInput(path: string): boolean {
  try {
    parsePath(path);
    return !/^(?:\$|vars\.|secrets\.)/.test(path);
  } catch {
    return false;
  }
}

/** The paths that a graph expects of its input: those that it reads before it has written them. */
export function inputPathsOf(definition: Definition): string[] {
  const written: string[] = [];
  const read = new Set<string>();
  for (const { node } of inOrderOfRunning(definition)) {
    const { set, ...rest } = objectOf(node.config);
    for (const part of [...listOf(set).map(objectOf), rest]) {
      for (const path of pathsReadBy(part).map(withoutRoot)) {
        if (!isUnder(path, written)) read.add(path.replace(/\.length$/, ''));
      }
      written.push(textOf(part.target));
    }
    written.push(...writesOf({ nodes: [node] }).map(({ target }) => target));
  }
  return [...read].filter(isOfInput);
}

/** The paths that get a field in a form for a graph's input. Any others are given as JSON. */
export function formPathsOf(definition: Definition): string[] {
  return inputPathsOf(definition).slice(0, MOST_FIELDS);
}
