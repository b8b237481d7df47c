import { isJsonObject, measureJson, printJson, type Json } from '@penstock/json';
import type { Scope } from '../interpreter/scope';
import { invalidValue, missingValue, tooLarge } from '../interpreter/step-error';
import {
  asText,
  fill,
  parseTemplate,
  secretsIn,
  type Secrets,
  type Template,
} from '../templates/template';
import { describe } from '../values/describe';

export const CONTENT_TYPES = {
  json: 'application/json',
  form: 'application/x-www-form-urlencoded',
  text: 'text/plain; charset=utf-8',
};

export type BodyType = keyof typeof CONTENT_TYPES;

type Filler<T> = (scope: Scope, secrets?: Secrets) => T;

export interface BodyTemplate {
  secretNames: string[];
  fill: Filler<string>;
}

export function compileBody(body: Json, type: BodyType): BodyTemplate {
  if (type === 'text') {
    const template = parseTemplate(asText(body));
    return {
      secretNames: secretsIn(template),
      fill: (scope, secrets) => fill(template, scope, { secrets }),
    };
  }

  const secretNames: string[] = [];
  const fillValue = compileValue(body, (template) => secretNames.push(...secretsIn(template)));
  return {
    secretNames,
    fill(scope, secrets) {
      const { limits } = scope.run;
      const value = fillValue(scope, secrets);
      if (measureJson(value, limits.maxPayloadBytes).bytes > limits.maxPayloadBytes) {
        throw tooLarge("The request's body", limits);
      }
      return type === 'form' ? encodeForm(value) : printJson(value);
    },
  };
}

/** Every string in the value is a template. One that is a single placeholder keeps its type. */
function compileValue(value: Json, onTemplate: (template: Template) => void): Filler<Json> {
  if (Array.isArray(value)) {
    const elements = value.map((element) => compileValue(element, onTemplate));
    return (scope, secrets) => elements.map((element) => element(scope, secrets));
  }
  if (isJsonObject(value)) {
    const members = Object.entries(value).map(
      ([name, member]) => [name, compileValue(member, onTemplate)] as const,
    );
    return (scope, secrets) =>
      Object.fromEntries(members.map(([name, member]) => [name, member(scope, secrets)]));
  }
  if (typeof value !== 'string') return () => value;

  const template = parseTemplate(value);
  onTemplate(template);
  const [only] = template;
  if (template.length !== 1 || typeof only !== 'object') {
    return (scope, secrets) => fill(template, scope, { secrets });
  }
  return (scope, secrets) => {
    const filled = only.read(scope, secrets);
    if (filled === undefined) throw missingValue(only.path);
    return filled;
  };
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
