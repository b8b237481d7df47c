import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import { saveRule } from '@penstock/validation';
import type { Scope } from '../runtime/scope';
import { missingValue, StepError } from '../runtime/step-error';
import { placeholderMistake } from '../templates/placeholders';
import { fill, parseTemplate, type Secrets, type Template } from '../templates/template';
import { constantSchema, faultOf } from './fields';

export type Filler<T> = (scope: Scope, secrets?: Secrets) => T;

/** Any JSON, whose strings are templates that name no secret. */
export const valueTemplateSchema = constantSchema
  .superRefine((value, context) => {
    const message = faultOf(() => compileValue(value, () => {}));
    if (message) context.addIssue({ code: 'custom', message });
  })
  .superRefine(saveRule(placeholderMistake));

/** Every string in the value is a template. One that is a single placeholder keeps its type. */
export function compileValue(value: Json, onTemplate: (template: Template) => void): Filler<Json> {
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

/** Gives those of some optional members that are set, filled in. */
export function compileMembers(members: Record<string, Json | undefined>): Filler<JsonObject> {
  const fillers = Object.entries(members).flatMap(([name, value]) =>
    value === undefined ? [] : { name, fillValue: compileValue(value, () => {}) },
  );
  return (scope) =>
    Object.fromEntries(fillers.map(({ name, fillValue }) => [name, fillValue(scope)]));
}

/** An `about` with a missing value names nothing, and its message still goes. */
export function compileAbout(about: Json | undefined): Filler<JsonObject> {
  const fillMembers = compileMembers({ about });
  return (scope) => {
    try {
      return fillMembers(scope);
    } catch (error) {
      if (error instanceof StepError) return { about: null };
      throw error;
    }
  };
}
