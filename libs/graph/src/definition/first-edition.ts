import { isJsonObject, type Json, type JsonObject } from '@penstock/json';

/** The members of a config that held templates in edition 1, at any depth below them. */
const TEMPLATE_MEMBERS = new Map<Json | undefined, RegExp>([
  ['validate', /^message$/],
  ['fail', /^message$/],
  ['set-status', /^name$/],
  ['apply-order-status', /^name$/],
  ['transform', /^set\.\d+(?:\.map\.fields\.[^.]*)*\.template$/],
  ['http-request', /^(?:url|headers|body)$/],
  ['wait', /^until$/],
  ['approval', /^(?:title|message|requester|about|widget\.input)$/],
  ['notify', /^(?:text|about)$/],
  ['agent', /^(?:prompt|reach|entity|agent\.name)$/],
]);

/**
 * Rewrites a definition for a run of edition 1, in which a backslash before `{{` was plain text.
 * Each of those is doubled, so that every template gives the text that it gave then.
 */
export function fromFirstEdition(definition: Json): Json {
  if (!isJsonObject(definition) || !Array.isArray(definition.nodes)) return definition;
  return { ...definition, nodes: definition.nodes.filter(isJsonObject).map(rewriteNode) };
}

function rewriteNode(node: JsonObject): Json {
  const templates = TEMPLATE_MEMBERS.get(node.type);
  const rewrite = (value: Json, at: string[]): Json => {
    const path = at.join('.');
    if (node.type === 'for-each' && path === 'definition') return fromFirstEdition(value);
    if (templates?.test(path)) return doubleBackslashes(value);
    return mapChildren(value, (child, name) => rewrite(child, [...at, name.replaceAll('.', '_')]));
  };
  return { ...node, config: rewrite(node.config ?? {}, []) };
}

function doubleBackslashes(value: Json): Json {
  if (typeof value !== 'string') return mapChildren(value, doubleBackslashes);
  return value.replace(/(?<!\\)\\+(?=\{\{)/g, '$&$&');
}

function mapChildren(value: Json, change: (child: Json, name: string) => Json): Json {
  if (Array.isArray(value)) return value.map((child, index) => change(child, String(index)));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, child]) => [name, change(child, name)]),
  );
}
