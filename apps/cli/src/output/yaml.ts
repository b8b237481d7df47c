import { isDeepStrictEqual } from 'node:util';
import {
  ExactNumber,
  isJsonObject,
  measureJson,
  ownMember,
  printJson,
  type Json,
} from '@penstock/json';
import { parseYaml } from '@penstock/json/yaml';
import {
  Document,
  isCollection,
  isMap,
  isNode,
  isSeq,
  parseDocument,
  visit,
  type ScalarTag,
} from 'yaml';

const exactNumber: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof ExactNumber,
  resolve: (text) => new ExactNumber(text),
  stringify: ({ value }) => String(value),
};

/** With `compat`, text such as "no" is quoted for older readers too. */
const OPTIONS = { customTags: [exactNumber], compat: 'yaml-1.1', aliasDuplicateObjects: false };

/** The merge key, and text that a reader or an editor might not leave as it is. */
const FRAGILE = /^<<$|^\s|[^\S\n]$|[^\S\n]\n|\n\n$|[^\S \n]|(?!\n)\p{C}/u;

/** An object or a list that takes up to this many characters as JSON is put on one line. */
const LONGEST_ON_ONE_LINE = 90;

/** Prints what `parseYaml` reads back as the same value, to the last digit. */
export function printYaml(value: Json, { isCompact = false } = {}): string {
  const document = new Document(value, OPTIONS);
  if (isCompact && isMap(document.contents) && isJsonObject(value)) {
    for (const [name, member] of Object.entries(value)) {
      if (name !== 'values') compact(document.contents.get(name, true), member);
    }
  }
  return print(document);
}

/** A list of several objects keeps a line for each, so that a change to one shows as such in a diff. */
function compact<Node>(node: Node, value: Json): Node {
  if (!isCollection(node) || value === null || typeof value !== 'object') return node;
  const members = Object.entries(value);
  const hasList = (within: Json): boolean =>
    (Array.isArray(within) && within.length > 1 && within.some(isJsonObject)) ||
    ((Array.isArray(within) || isJsonObject(within)) && Object.values(within).some(hasList));
  const isShort = measureJson(value, LONGEST_ON_ONE_LINE).bytes <= LONGEST_ON_ONE_LINE;
  if (isShort && !hasList(value) && !printJson(value).includes('\\n')) node.flow = true;
  else for (const [name, member] of members) compact(node.get(name, true), member);
  return node;
}

/** Makes some YAML stand for another value, and keeps the comments and layout of what stays. */
export function rewriteYaml(text: string, before: Json, after: Json): string {
  const document: Document = parseDocument(text.replace(/\r\n?/g, '\n'), OPTIONS);
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value !== 'number') return;
      scalar.value = new ExactNumber(scalar.source ?? '');
      delete scalar.format;
    },
  });
  revise(document, document.contents, before, after);

  // A change to what has an anchor may change its aliases too, or leave them with nothing.
  let hasLooseAlias = false;
  visit(document, {
    Alias(_, alias) {
      hasLooseAlias ||= !alias.resolve(document);
    },
  });
  const revised = hasLooseAlias ? '' : print(document);
  return isDeepStrictEqual(parseYaml(revised), { value: after })
    ? revised
    : printYaml(after, { isCompact: true });
}

function print(document: Document): string {
  visit(document, {
    Scalar(_, scalar) {
      const { type, value } = scalar;
      if (!type && typeof value === 'string' && FRAGILE.test(value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}

/** Gives the node for a new value: the old one, changed, where that can be. */
function revise(document: Document, node: unknown, before: Json | undefined, after: Json): unknown {
  if (isNode(node) && isDeepStrictEqual(before, after)) return node;
  if (isMap(node) && isJsonObject(before) && isJsonObject(after)) {
    for (const name of Object.keys(before)) if (!Object.hasOwn(after, name)) node.delete(name);
    for (const [name, value] of Object.entries(after)) {
      const revised = revise(document, node.get(name, true), ownMember(before, name), value);
      node.set(document.createNode(name), revised);
    }
    return node;
  }
  if (isSeq(node) && Array.isArray(before) && Array.isArray(after)) {
    const places = new Map(before.map((item, index) => [identityOf(item, index), index]));
    node.items = after.map((item, index) => {
      const identity = identityOf(item, index);
      const place = places.get(identity) ?? -1;
      places.delete(identity);
      return revise(document, node.items[place], before[place], item);
    });
    return node;
  }
  const comments = isNode(node) && { comment: node.comment, commentBefore: node.commentBefore };
  return Object.assign(compact(document.createNode(after, OPTIONS), after), comments);
}

/** A graph's node is known by its id, wherever it has moved. */
function identityOf(item: Json, index: number): string | number {
  return isJsonObject(item) && typeof item.id === 'string' ? item.id : index;
}
