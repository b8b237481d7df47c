import { SyntaxFault } from '../paths/parse';
import type { HttpRequest } from '../runtime/effects';
import type { Scope } from '../runtime/scope';
import { invalidValue } from '../runtime/step-error';
import {
  fill,
  parseTemplate,
  type Placeholder,
  type Secrets,
  type Template,
} from '../templates/template';
import { appendValues, percentEncode } from './url-values';

export interface UrlTemplate {
  /** The start that is taken as written: a `{{vars.NAME}}`, literal text, or both. */
  head: Template;
  /** From the first value that is percent-encoded. */
  tail: Template;
  /** With a connection, the URL may be a path below its base. */
  mayBeRelative: boolean;
  /** Set if, with a connection, the whole URL is one value, such as the link to a next page. */
  link?: Placeholder | undefined;
}

type FilledUrl = Pick<HttpRequest, 'url' | 'isLink'>;

const HAS_SCHEME = /^\s*[a-z][a-z\d+.-]*:/i;
const HOST_HAS_ENDED = /^https?:\/\/[^/\\?#\s]+[/?#]/i;
const DOT_SEGMENT = /(?:^|[/\\])(?:\.|%2e){1,2}\s*(?:$|[/\\])/i;

const CLIMBS = 'cannot have "." or ".." in its path';

export function parseUrlTemplate(text: string, mayBeRelative: boolean): UrlTemplate {
  const parts = parseTemplate(text);
  const [first = ''] = parts;
  const startsWithVariable = typeof first !== 'string' && first.source === 'vars';
  const firstValue = parts.findIndex(
    (part, index) => typeof part !== 'string' && !(index === 0 && startsWithVariable),
  );
  const head = firstValue === -1 ? parts : parts.slice(0, firstValue);
  const isOneValue = parts.length === 1 && typeof first !== 'string' && first.source === 'data';
  const link = mayBeRelative && isOneValue ? first : undefined;
  const url = { head, tail: parts.slice(head.length), mayBeRelative, link };

  const fault = startsWithVariable
    ? undefined
    : headFault(typeof first === 'string' ? first : '', url);
  if (fault) throw new SyntaxFault(`The URL ${fault}.`);
  const literal = parts.map((part) => (typeof part === 'string' ? part : 'value')).join('');
  if (climbs(literal)) throw new SyntaxFault(`The URL ${CLIMBS}.`);
  return url;
}

/** Completes "The URL …". No fault means that nothing in the tail can change the scheme or host. */
function headFault(head: string, { tail, mayBeRelative }: UrlTemplate): string | undefined {
  if (mayBeRelative && !HAS_SCHEME.test(head)) return undefined;
  if (!/^https?:\/\//i.test(head)) return 'must start with http://, https:// or a {{vars.NAME}}';
  if (tail.length > 0 && !HOST_HAS_ENDED.test(head)) {
    return 'cannot have a value filled into its host. Put a "/" before the first value';
  }
  if (!URL.canParse(head)) return 'has no valid host';
  const { username, password } = new URL(head);
  return username || password ? 'cannot hold credentials. Use a connection' : undefined;
}

/**
 * Filled-in values stay data: they cannot change the scheme or host, or climb the path. A link is
 * taken as it is, and whoever sends it holds it to the connection's base URL.
 */
export function fillUrl(url: UrlTemplate, scope: Scope, secrets?: Secrets): FilledUrl {
  const isFirstEdition = scope.run.edition === 1;
  const link = isFirstEdition ? undefined : url.link?.read(scope);
  if (link === '') throw invalidValue(`${url.link?.path} is empty, so it is no URL`);
  if (typeof link === 'string') return { url: link, isLink: true };

  const head = fill(url.head, scope);
  const fault = headFault(head, url);
  if (fault) throw invalidValue(`The URL ${JSON.stringify(head)} ${fault}`);

  const filled = isFirstEdition
    ? head + fill(url.tail, scope, { secrets, escape: percentEncode })
    : appendValues(head, url.tail, scope, secrets);
  if (climbs(filled)) throw invalidValue(`The URL ${CLIMBS}`);
  return { url: !HAS_SCHEME.test(head) && HAS_SCHEME.test(filled) ? `/${filled}` : filled };
}

function climbs(url: string): boolean {
  // URL parsers drop tabs and line breaks before they look for dots.
  return DOT_SEGMENT.test(url.replace(/[?#].*/s, '').replace(/[\t\n\r]/g, ''));
}
