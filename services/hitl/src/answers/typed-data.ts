import { formFields, invalidField, typedText, type FormField } from '@penstock/api';
import { JsonError, parseJson, printJson, type Json } from '@penstock/json';
import { unknownName, violation } from '@penstock/validation';

// People type text, and the schema says what it stands for: "007" stays text where text is wanted.

const BOOLEANS = new Map([
  ['true', true],
  ['yes', true],
  ['false', false],
  ['no', false],
]);

/** Reads a reply of `name: value` lines, a JSON object, or the value of a form's only field. */
export function typedData(schemaJson: string, text: string): string {
  const fields = formFields(schemaJson);
  if (text.startsWith('{') || fields.length === 0) return text;

  const typed = new Map<FormField, string>();
  for (const line of text.split('\n').filter((each) => each.trim())) {
    const [, name = '', value = ''] = /^([^:]+):(.*)$/.exec(line) ?? [];
    const field = fieldNamed(fields, name.trim());
    const [only, another] = fields;
    if (!field && only && !another && typed.size === 0) return dataOf([[only, text]]);
    if (!field) {
      const names = fields.map((each) => each.name);
      const fault = name
        ? unknownName('field', name.trim(), names)
        : 'Write each as "name: value".';
      throw invalidField('text', fault);
    }
    if (typed.has(field)) throw invalidField(pathOf(field), 'This is given twice.');
    typed.set(field, value);
  }
  return dataOf([...typed]);
}

/**
 * A field that is left empty is left out. What cannot be read stays text, for the schema to refuse.
 */
export function dataOf(typed: [FormField, string][]): string {
  const members = typed
    .filter(([, text]) => text.trim() !== '')
    .map(([field, text]) => [field.name, valueOf(field, text.trim().replaceAll('\r\n', '\n'))]);
  return printJson(Object.fromEntries(members));
}

/** Where a violation of this field is. */
export function pathOf({ name }: FormField): string {
  return violation(['data', name], '').path;
}

/** A phone starts each line with a capital. */
function isAlike(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

function fieldNamed(fields: FormField[], name: string): FormField | undefined {
  return (
    fields.find((field) => field.name === name) ??
    fields.find((field) => isAlike(field.name, name) || isAlike(field.label, name))
  );
}

function valueOf({ type, choices = [] }: FormField, text: string): Json {
  const alike = choices.filter((each) => isAlike(typedText(each), text));
  const choice = alike.length === 1 ? alike[0] : alike.find((each) => typedText(each) === text);
  if (choice !== undefined) return choice;
  if (type === 'string') return text;
  if (type === 'boolean') return BOOLEANS.get(text.toLowerCase()) ?? text;
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    return text;
  }
}
