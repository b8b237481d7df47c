import { invalid, invalidField, type FieldViolation, type RequestSpec } from '@penstock/api';
import { compileFormCheck } from '@penstock/api/input-check';
import { withDefaults } from '@penstock/graph';
import { isJsonObject, parseJson, printJson, type Json } from '@penstock/json';
import { parsePayload, payloadTooLarge } from '@penstock/service-kit';
import { briefTest } from '@penstock/service-kit/requests/patterns';
import { formatBytes, violation, type Limits } from '@penstock/validation';
import { fullFormats } from 'ajv-formats/dist/formats.js';

const LARGEST_SCHEMA_BYTES = 64 * 1024;
const LARGEST_DATA_BYTES = 64 * 1024;

/** Those that people mistype. Some of the others can take for ever on a long text. */
const FORMATS = Object.fromEntries(
  (['date', 'time', 'date-time', 'email', 'uri', 'uuid'] as const).map((name) => [
    name,
    fullFormats[name],
  ]),
);

type Asked = Pick<RequestSpec, 'kind' | 'schemaJson'>;

/** Refuses a schema that no answer could be checked against, or could fit. */
export function requireSchema({ kind, schemaJson }: Asked): void {
  if (!schemaJson) return;
  const path = kind === 'input' ? 'inputSchema' : 'responseSchema';
  const fault = schemaFault(schemaJson);
  if (fault) throw invalidField(path, fault);
  const { type = 'object' } = JSON.parse(schemaJson);
  if (kind === 'input' && ![type].flat().includes('object')) {
    throw invalidField(
      `${path}.type`,
      'The schema of an input must describe an object. Make this one of its properties.',
    );
  }
}

/** Says why no data could be checked against a schema, if that is so. */
export function schemaFault(schemaJson: string): string | undefined {
  if (Buffer.byteLength(schemaJson) > LARGEST_SCHEMA_BYTES) {
    return `This is over the limit of ${formatBytes(LARGEST_SCHEMA_BYTES)}.`;
  }
  try {
    checkOf(schemaJson);
    return undefined;
  } catch (error) {
    return `This is not a JSON Schema: ${String(error)}`;
  }
}

/**
 * Gives data as it is to be stored, with the schema's defaults, or refuses it field by field. This
 * is the one check of people's data, whichever channel it came through.
 */
export function fitting({ kind, schemaJson }: Asked, text: string, limits: Limits): string {
  const bounded = { ...limits, maxPayloadBytes: LARGEST_DATA_BYTES };
  const given = parsePayload(text, { field: 'data', limits: bounded });
  if (kind === 'input' && !isJsonObject(given)) {
    throw invalidField('data', 'This must be an object.');
  }
  if (!schemaJson) return printJson(given);

  const check = checkOf(schemaJson);
  const attempt = (faults: FieldViolation[]) => {
    const dataJson = completed(parseJson(schemaJson), given, faults);
    return { dataJson, violations: check(JSON.parse(dataJson), 'data') };
  };
  const first = attempt([]);
  // A default that breaks its own schema, such as "" for an address, must not block the answer.
  const { dataJson, violations } = first.violations.length > 0 ? attempt(first.violations) : first;
  if (violations.length > 0) throw invalid(violations);
  return dataJson;
}

/** Whether a violation is of the value at `path`, or of a part of it. */
export function isAbout({ path: own }: FieldViolation, path: string): boolean {
  return ['.', '['].some((next) => `${own}.`.startsWith(path + next));
}

/** Fills in each default, except where that was found to be a fault. */
function completed(schema: Json, given: Json, faults: FieldViolation[]): string {
  let addedBytes = 0;
  const data = withDefaults(schema, given, (fallback, at) => {
    // Each element of a long list can get a large default.
    addedBytes += Buffer.byteLength(printJson(fallback));
    if (addedBytes > LARGEST_DATA_BYTES) {
      throw payloadTooLarge('The data with its defaults', LARGEST_DATA_BYTES);
    }
    const { path } = violation(['data', ...at], '');
    return !faults.some((fault) => isAbout(fault, path));
  });
  return printJson(data);
}

function checkOf(schemaJson: string) {
  return compileFormCheck(JSON.parse(schemaJson), briefTest(), FORMATS);
}
