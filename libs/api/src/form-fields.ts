import { isJsonObject, parseJson, printJson, type Json, type JsonObject } from '@penstock/json';

/** One member of the object that a JSON Schema asks for. */
export interface FormField {
  name: string;
  label: string;
  description: string;
  isRequired: boolean;
  /** Whatever has no plainer type is typed as JSON. */
  type: 'string' | 'number' | 'boolean' | 'json';
  /** Set if only these are allowed. */
  choices: Json[] | undefined;
  /** Its default, which is stored if it is left empty. */
  fallback: Json | undefined;
}

const TYPES = new Map<Json | undefined, FormField['type']>([
  ['string', 'string'],
  ['number', 'number'],
  ['integer', 'number'],
  ['boolean', 'boolean'],
]);

/** Empty for a schema that names no members. */
export function formFields(schemaJson: string): FormField[] {
  const { properties, required } = objectOr(parseJson(schemaJson || '{}'));
  return Object.entries(objectOr(properties)).map(([name, member]) => {
    const { type, title, description, enum: choices, default: fallback } = objectOr(member);
    const types = [type].flat().filter((each) => each !== 'null');
    return {
      name,
      label: typeof title === 'string' ? title : name,
      description: typeof description === 'string' ? description : '',
      isRequired: Array.isArray(required) && required.includes(name),
      type: (types.length === 1 && TYPES.get(types[0])) || 'json',
      choices: Array.isArray(choices) ? choices : undefined,
      fallback,
    };
  });
}

/** A value as a person would type it. */
export function typedText(value: Json): string {
  return typeof value === 'string' ? value : printJson(value);
}

function objectOr(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}
