import { isJsonObject, measureJson, mostBytesOf, printJson, type Json } from '@penstock/json';
import { invalidValue, tooLarge } from '../runtime/step-error';
import { compileValue, type Filler } from '../schemas/value-templates';
import { asText, fill, parseTemplate, secretsIn, type Placeholder } from '../templates/template';
import { describe } from '../values/describe';
import type { BodyType } from './content-type';

/** XML 1.0 has no way to write these, not even as a character reference. */
const NOT_IN_XML = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

const XML_ESCAPES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&apos;',
  // A parser would read it as a line feed.
  '\r': '&#13;',
};

export interface BodyTemplate {
  secretNames: string[];
  fill: Filler<string>;
}

/** Whether a body is one placeholder, whose value is then the whole body. */
export function isPlaceholder(body: Json): boolean {
  return typeof body === 'string' && /^\{\{[^{}]*\}\}$/.test(body);
}

export function compileBody(body: Json, type: BodyType): BodyTemplate {
  if (type === 'text' || (type === 'xml' && !isPlaceholder(body))) {
    const escape = type === 'xml' ? escapeXml : undefined;
    const template = parseTemplate(asText(body));
    return {
      secretNames: secretsIn(template),
      fill: (scope, secrets) => fill(template, scope, { secrets, escape }),
    };
  }

  const secretNames: string[] = [];
  const fillValue = compileValue(body, (template) => secretNames.push(...secretsIn(template)));
  return {
    secretNames,
    fill(scope, secrets) {
      const { limits } = scope.run;
      const value = fillValue(scope, secrets);
      const most = limits.maxPayloadBytes;
      if (mostBytesOf(value, most) > most && measureJson(value, most).bytes > most) {
        throw tooLarge("The request's body", limits);
      }
      if (type === 'json') return printJson(value);
      if (type === 'form') return encodeForm(value);
      if (typeof value === 'string') return value;
      throw invalidValue(`An XML body is text, not ${describe(value)}`);
    },
  };
}

function escapeXml(text: string, { path }: Placeholder): string {
  if (NOT_IN_XML.test(text)) throw invalidValue(`${path} holds a character that XML cannot`);
  return text.replace(/[&<>"'\r]/g, (character) => XML_ESCAPES[character] ?? character);
}

/** A list repeats its name, and null is an empty field. */
function encodeForm(value: Json): string {
  if (!isJsonObject(value)) throw invalidValue(`A form is an object, not ${describe(value)}`);
  const form = new URLSearchParams();
  for (const [name, member] of Object.entries(value)) {
    for (const each of Array.isArray(member) ? member : [member]) {
      form.append(name, asText(each ?? ''));
    }
  }
  return form.toString();
}
