import { tryParsePath, type Path } from './parse';

// These paths can be parsed, but they would read or write something that their author did not mean.

/** A filter, a call, an operator, a wildcard or a placeholder, which all parse as a member's name. */
const EXPRESSION = /\||\{\{|\w\(|\s[-+*/%?=!<>&]+\s|^\s|\s$|\?$|^\*$/;
/** As in other template languages' `{{#if x}}` and `{{/if}}`. */
const BLOCK_TAG = /^[#/^>!&]/;

/** Refuses an expression in the place of a path. No data is likely to have a member of that name. */
function expressionMistake({ text, plainNames }: Path): string | undefined {
  const name = plainNames.find(
    (each, index) => EXPRESSION.test(each) || (index === 0 && BLOCK_TAG.test(text)),
  );
  if (name === undefined) return undefined;
  if (name.includes('{{')) return 'This must be a path such as order.id, without {{ }}.';
  return (
    'A path only names a value, and takes no filter, function or operator. A formula does. ' +
    `If a member really has this name, write [${JSON.stringify(name)}].`
  );
}

/** What is wrong with a path that a graph reads. */
export function readMistake(text: string): string | undefined {
  const path = tryParsePath(text);
  return path && (expressionMistake(path) ?? rootMistake(path));
}

/** The caller writes the input, and so could stand in for what these paths seem to read. */
function rootMistake({ text, segments, startsQuoted }: Path): string | undefined {
  const [root, name] = segments;
  if (startsQuoted) return undefined;
  if (name === undefined) {
    return root === '$vars' ? 'Name the variable, as in $vars.NAME.' : undefined;
  }
  if (root === 'vars') {
    return (
      `This would read the input, and not a variable. Write $${text} for the variable, ` +
      `or $root.${text} for the input's member.`
    );
  }
  if (root !== 'secrets' && root !== '$secrets') return undefined;
  return (
    'This would read the input, since a secret can be used only in an http-request node or a grpc-request node. ' +
    `Write $root.${text} for the input's member.`
  );
}

/** What is wrong with a path that a graph writes to. */
export function targetMistake(text: string): string | undefined {
  const path = tryParsePath(text);
  if (!path || path.startsQuoted) return undefined;
  const [root, name] = path.segments;
  if (root === '$vars') return '$vars can be read, but not set.';
  if (root !== 'vars' || name === undefined) return undefined;
  return (
    `A graph cannot set the variable $${text}. ` +
    `Write ["vars"]${text.slice(root.length)} for the data's member.`
  );
}
