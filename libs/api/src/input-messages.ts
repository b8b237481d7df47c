import type { ErrorObject } from 'ajv/dist/2020.js';
import { patternInWords } from './pattern-words';

/** A format that is only named in a message, and not checked. */
export const NAMED_FORMAT = 'x-format';

/** A model or a programmer can use a regular expression and a long list. Someone who fills in a form cannot. */
export type Reader = 'program' | 'person';

const MOST_CHOICES = 12;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
};

const BOUNDS: Record<string, string> = {
  '>=': 'at least',
  '<=': 'at most',
  '>': 'more than',
  '<': 'less than',
};

const FORMATS: Record<string, string> = {
  email: 'a mail address',
  uuid: 'a UUID',
  date: 'a date such as 2027-03-01',
  'date-time': 'a time such as 2027-03-01T09:00:00Z',
  time: 'a time such as 09:00:00Z',
  ipv4: 'an IPv4 address',
  ipv6: 'an IPv6 address',
  uri: 'a URL',
};

const counted = (count: number, thing: string) => `${count} ${thing}${count === 1 ? '' : 's'}`;

/** A schema can word its own faults, with `errorMessage` as one text or as a text for each keyword. */
export function messageOf(error: ErrorObject, reader: Reader): string {
  const { keyword, parentSchema } = error;
  const given: unknown = parentSchema?.errorMessage;
  const isOfMember = keyword === 'required' || keyword === 'additionalProperties';
  const own =
    typeof given === 'string' ? !isOfMember && given : Reflect.get(Object(given), keyword);
  return typeof own === 'string' ? own : `This ${faultOf(error, reader)}.`;
}

function faultOf(
  { keyword, params, message = '', parentSchema }: ErrorObject,
  reader: Reader,
): string {
  const bound = keyword.startsWith('min') ? 'least' : 'most';
  const format = FORMATS[parentSchema?.[NAMED_FORMAT] ?? parentSchema?.format];
  switch (keyword) {
    case 'required':
      return 'is missing';
    case 'additionalProperties':
      return 'member is unknown';
    case 'enum':
      return `must be ${choicesInWords(params.allowedValues, reader)}`;
    case 'const':
      return `must be ${JSON.stringify(params.allowedValue)}`;
    case 'type':
      return `must be ${[params.type]
        .flat()
        .map((type) => KINDS[type] ?? type)
        .join(' or ')}`;
    case 'minimum':
    case 'maximum':
    case 'exclusiveMinimum':
    case 'exclusiveMaximum':
      return `must be ${BOUNDS[params.comparison]} ${params.limit}`;
    case 'minLength':
    case 'maxLength':
      return `must have at ${bound} ${counted(params.limit, 'character')}`;
    case 'minItems':
    case 'maxItems':
    case 'items':
      return `must have at ${bound} ${counted(params.limit, 'item')}`;
    case 'multipleOf':
      return `must be a multiple of ${params.multipleOf}`;
    case 'uniqueItems':
      return 'must not have the same item twice';
    case 'anyOf':
    case 'oneOf':
      return `fits ${params.passingSchemas ? 'more than one' : 'none'} of its alternatives`;
    case 'pattern':
      return format ? `must be ${format}` : unfitPattern(params.pattern, reader, parentSchema);
    default:
      return keyword === 'format' && format
        ? `must be ${format}`
        : message.replace('must NOT', 'must not');
  }
}

function choicesInWords(values: unknown[], reader: Reader): string {
  const choices = values.map((value) => JSON.stringify(value));
  if (reader === 'person' && choices.length > MOST_CHOICES) {
    return `one of the ${choices.length} choices, such as ${choices[0]} or ${choices[1]}`;
  }
  const last = choices.pop();
  return choices.length > 0 ? `${choices.join(', ')} or ${last}` : String(last);
}

/** The pattern itself is shown only to a program, and only if the schema has nothing plainer to say. */
function unfitPattern(
  pattern: string,
  reader: Reader,
  { examples, description }: ErrorObject['parentSchema'] = {},
): string {
  if (typeof examples?.[0] === 'string') return `must be written like ${examples[0]}`;
  if (typeof description === 'string') {
    return `does not have the right form. ${description.replace(/\.$/, '')}`;
  }
  if (reader === 'program') return `does not have the right form, which is ${pattern}`;
  const words = patternInWords(pattern);
  return words ? `must ${words}` : 'does not have the right form';
}
