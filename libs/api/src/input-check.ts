import { violation } from '@penstock/validation';
import { Ajv2020, type ErrorObject, type Format } from 'ajv/dist/2020.js';
import { RE2JS } from 're2js';
import type { FieldViolation } from './errors';
import { withoutUnions } from './union-errors';

const MOST_VIOLATIONS = 20;
/** A union has several of Ajv's errors for each violation. */
const MOST_ERRORS = 500;

/** A keyword of our own: a text that `new URL` takes, which the format `uri` is stricter than. */
export const IS_URL = 'x-isUrl';

/** The name of one of these says more than the long pattern that Zod writes beside it. */
export const WELL_KNOWN_FORMATS = new Set<unknown>([
  'email',
  'uuid',
  'date',
  'date-time',
  'ipv4',
  'ipv6',
]);

/** A format that is only named in a message, and not checked. */
const NAMED_FORMAT = 'x-format';

export type InputCheck = (input: unknown, name?: string) => FieldViolation[];

/** Tests a text against a pattern that cannot run in linear time, for a lookahead or the like. */
type SlowTest = (pattern: string, text: string) => boolean;

function engineWith(slowTest: SlowTest) {
  const compile = (pattern: string) => {
    try {
      const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
      return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
    } catch {
      return { test: (text: string) => slowTest(pattern, text), toString: () => pattern };
    }
  };
  return Object.assign(compile, { code: 'RE2JS' });
}

/**
 * Throws if it is not a JSON Schema. Only the `formats` that are given are checked and, without a
 * `slowTest`, no pattern that would need it.
 */
export function compileInputCheck(
  { $schema: _, ...schema }: Record<string, unknown>,
  slowTest: SlowTest = () => true,
  formats?: Record<string, Format>,
): InputCheck {
  const ajv = new Ajv2020({
    strict: false,
    allErrors: true,
    verbose: true,
    formats,
    validateFormats: formats !== undefined,
    logger: false,
    // 19.99 is a multiple of 0.01, though not in binary.
    multipleOfPrecision: 8,
    code: { regExp: engineWith(slowTest) },
  });
  ajv.addKeyword({
    keyword: IS_URL,
    type: 'string',
    validate: (_isSet: boolean, text: string) => URL.canParse(text.trim()),
    error: { message: 'must be a URL' },
  });
  const validate = ajv.compile(formats ? withoutDoubledFormats(schema) : schema);
  return (input, name = 'input') => {
    const errors = validate(input) ? [] : (validate.errors ?? []);
    const violations = withoutUnions(errors.slice(0, MOST_ERRORS)).map((error) =>
      violation([name, ...locationOf(input, error)], messageOf(error)),
    );
    const distinct = new Map(violations.map((each) => [`${each.path} ${each.message}`, each]));
    return [...distinct.values()].slice(0, MOST_VIOLATIONS);
  };
}

/** Zod writes a format beside its own pattern, which may allow what the format does not. */
function withoutDoubledFormats(schema: object): Record<string, unknown> {
  return JSON.parse(JSON.stringify(schema), (_, part) => {
    if (typeof part?.pattern !== 'string' || typeof part.format !== 'string') return part;
    const { format, ...rest } = part;
    return { ...rest, [NAMED_FORMAT]: format };
  });
}

/** A number in a JSON pointer is an index only where the value is a list. */
function locationOf(input: unknown, { instancePath, params }: ErrorObject): (string | number)[] {
  let value = input;
  const steps = instancePath
    .split('/')
    .slice(1)
    .map((written) => {
      const step = written.replaceAll('~1', '/').replaceAll('~0', '~');
      const isIndex = Array.isArray(value);
      value = Reflect.get(Object(value), step);
      return isIndex ? Number(step) : step;
    });
  const member = params.missingProperty ?? params.additionalProperty;
  return member === undefined ? steps : [...steps, member];
}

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
  ipv4: 'an IPv4 address',
  ipv6: 'an IPv6 address',
  uri: 'a URL',
};

const counted = (count: number, thing: string) => `${count} ${thing}${count === 1 ? '' : 's'}`;

/** A schema can word its own faults, with `errorMessage` as one text or as a text for each keyword. */
function messageOf(error: ErrorObject): string {
  const { keyword, parentSchema } = error;
  const given: unknown = parentSchema?.errorMessage;
  const isOfMember = keyword === 'required' || keyword === 'additionalProperties';
  const own =
    typeof given === 'string' ? !isOfMember && given : Reflect.get(Object(given), keyword);
  return typeof own === 'string' ? own : `This ${faultOf(error)}.`;
}

function faultOf({ keyword, params, message = '', parentSchema }: ErrorObject): string {
  const bound = keyword.startsWith('min') ? 'least' : 'most';
  const format = FORMATS[parentSchema?.[NAMED_FORMAT] ?? parentSchema?.format];
  switch (keyword) {
    case 'required':
      return 'is missing';
    case 'additionalProperties':
      return 'member is unknown';
    case 'enum':
      return `must be one of ${JSON.stringify(params.allowedValues)}`;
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
    case 'anyOf':
    case 'oneOf':
      return `fits ${params.passingSchemas ? 'more than one' : 'none'} of its alternatives`;
    case 'pattern':
      return format ? `must be ${format}` : unfitPattern(params.pattern, parentSchema);
    default:
      return keyword === 'format' && format
        ? `must be ${format}`
        : message.replace('must NOT', 'must not');
  }
}

/** The pattern itself is shown only if the schema has nothing plainer to say. */
function unfitPattern(
  pattern: string,
  { examples, description }: ErrorObject['parentSchema'] = {},
): string {
  if (typeof examples?.[0] === 'string') return `must be written like ${examples[0]}`;
  if (typeof description === 'string') {
    return `does not have the right form. ${description.replace(/\.$/, '')}`;
  }
  return `does not have the right form, which is ${pattern}`;
}
