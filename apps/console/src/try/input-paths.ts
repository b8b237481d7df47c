import {
  parsePath,
  pathsInFormula,
  placeholdersIn,
  printSegments,
  writesOf,
} from '@penstock/graph';
import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { isWithin } from '../forms/paths';
import { listOf, objectOf, textOf } from '../forms/schema';
import { modelOf, type Definition, type NodeModel } from '../graph/model';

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
      const isList = name === 'items' || (name === 'field' && 'where' in value);
      return name === 'resultFrom' ? [] : `${member}${isList ? '[0]' : ''}`;
    }
    if (CONSTANT_MEMBERS.test(name)) return [];
    if (name === 'where' && 'op' in value) {
      return pathsReadBy(member).map((path) => fromElement(path, textOf(value.field)));
    }
    if (TEMPLATE_MEMBERS.test(name)) return pathsFilledInto(member);
    const paths = name === 'definition' ? inputPathsOf(member) : pathsReadBy(member);
    return paths.map((path) => withoutElementName(path, objectOf(value.each ?? value)));
  });
}

/** The paths in the `where` of a `some` or an `every` start at an element of its list. */
function fromElement(path: string, list: string): string {
  if (isWithin(path, '$element')) return `${list}[0]${path.slice('$element'.length)}`;
  if (path.startsWith('$')) return path;
  return `${list}[0]${path.startsWith('[') ? '' : '.'}${path}`;
}

/** In a loop over `items` as `item`, the path `item.sku` is read of the input as `items[0].sku`. */
function withoutElementName(path: string, { items, as }: JsonObject): string {
  const name = textOf(as);
  return isUnder(path, [name]) ? `${textOf(items)}[0]${path.slice(name.length)}` : path;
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

/**
 * The paths that a graph expects of its input: those that it reads before it has written them.
 * The first element of a list stands for each of them.
 */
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
