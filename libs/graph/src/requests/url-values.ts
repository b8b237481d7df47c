import { isJsonObject, type Json } from '@penstock/json';
import type { Scope } from '../runtime/scope';
import { invalidValue, tooLarge } from '../runtime/step-error';
import { asText, fill, type Placeholder, type Secrets, type Template } from '../templates/template';
import { describe } from '../values/describe';

/**
 * Adds a template to the start of a URL, with each value percent-encoded. A list that is the whole
 * value of a query parameter repeats that parameter, and an empty one leaves it out.
 */
export function appendValues(start: string, template: Template, scope: Scope, secrets?: Secrets) {
  const { limits } = scope.run;
  let url = start;
  let hasEmptyList = false;
  for (const [index, part] of template.entries()) {
    const value = typeof part === 'string' ? part : part.read(scope, secrets);
    if (typeof part === 'string' || isScalar(value)) {
      url += fill([part], scope, { secrets, escape: percentEncode });
    } else {
      const name = parameterAt(url, template[index + 1]);
      if (!Array.isArray(value) || name === undefined) {
        const rule =
          'A URL takes no object, and a list only as the whole value of a query parameter';
        throw invalidValue(`${rule}, but ${part.path} is ${describe(value)}`);
      }
      if (value.length * name.length > limits.maxPayloadBytes) throw tooLarge('The URL', limits);
      const pairs = value.map((element) => name + encodeElement(element, part));
      url = url.slice(0, -name.length) + pairs.join('&');
      hasEmptyList ||= pairs.length === 0;
    }
    if (url.length > limits.maxPayloadBytes) throw tooLarge('The URL', limits);
  }
  return hasEmptyList ? withoutEmptyParameters(url) : url;
}

/** The `name=` that a URL ends in, if what comes next ends that parameter of its query. */
function parameterAt(url: string, next: Template[number] | undefined): string | undefined {
  const endsHere = next === undefined || (typeof next === 'string' && /^[&#]/.test(next));
  const query = url.indexOf('?');
  if (!endsHere || query === -1 || url.includes('#')) return undefined;
  const parameter = url.slice(Math.max(query, url.lastIndexOf('&')) + 1);
  return /^[^=]+=$/.test(parameter) ? parameter : undefined;
}

function encodeElement(element: Json, list: Placeholder): string {
  if (element !== null && isScalar(element)) return percentEncode(asText(element), list);
  const rule = 'A list in a query holds only text, numbers, true and false';
  throw invalidValue(`${rule}, but an element of ${list.path} is ${describe(element)}`);
}

function withoutEmptyParameters(url: string): string {
  return url.replace(/\?([^#]*)/, (_, query: string) => {
    const kept = query.split('&').filter(Boolean);
    return kept.length > 0 ? `?${kept.join('&')}` : '';
  });
}

function isScalar(value: Json | undefined): boolean {
  return !Array.isArray(value) && !isJsonObject(value);
}

export function percentEncode(text: string, { path }: Placeholder): string {
  if (!text.isWellFormed()) throw invalidValue(`${path} holds a lone surrogate, which no URL can`);
  return encodeURIComponent(text);
}
