import { violation } from '@penstock/validation';
import { Ajv2020, type ErrorObject, type Format } from 'ajv/dist/2020.js';
import { RE2JS } from 're2js';
import type { FieldViolation } from './errors';
import { messageOf, NAMED_FORMAT, type Reader } from './input-messages';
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
export const compileInputCheck = compileFor.bind(undefined, 'program');

/** The same check, for what people type into a form. Its messages never show a regular expression. */
export const compileFormCheck = compileFor.bind(undefined, 'person');

function compileFor(
  reader: Reader,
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
      violation([name, ...locationOf(input, error)], messageOf(error, reader)),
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
