import { isUtf8 } from 'node:buffer';
import { invalidField } from '@penstock/api';
import { unescapeMarkdown } from '@penstock/graph';
import { isJsonObject, type Json, type JsonObject } from '@penstock/json';
import type { Redactor } from '@penstock/service-kit';

/** These say who is asked, or where a message goes. Without the real value, it would not arrive. */
const ADDRESSES = new Set([
  'assignees',
  'requester',
  'escalate',
  'surface',
  'surfaces',
  'chatId',
  'to',
]);
const TEXTS = new Set(['title', 'message', 'text']);
/** What these hold can come back to the run as an answer, which must never be `[redacted]`. */
const ANSWERS = new Set(['options', 'responseSchema', 'inputSchema']);

/** The options of an approval request or a message, without the values that its run redacts. */
export function forPeople(options: JsonObject, redactor: Redactor | undefined): JsonObject {
  if (!redactor) return options;
  if (isJsonObject(options.widget)) redactor.note(options.widget.input);
  return Object.fromEntries(
    Object.entries(options).map(([name, value]) => [name, memberForPeople(name, value, redactor)]),
  );
}

function memberForPeople(name: string, value: Json, redactor: Redactor): Json {
  if (ADDRESSES.has(name) || typeof value === 'number') return value;
  if (TEXTS.has(name) && typeof value === 'string') {
    return redactor.disguisedText(value, unescapeMarkdown(value));
  }
  if (name === 'widget' && isJsonObject(value) && value.input !== undefined) {
    return { ...redactor.withoutLongValues(value), input: redactor.value(value.input) };
  }
  if (name === 'file' && isJsonObject(value) && typeof value.base64 === 'string') {
    const { base64, ...about } = value;
    // Latin-1 keeps every byte of a file that is not text.
    const bytes = Buffer.from(base64, 'base64');
    const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
    const content = Buffer.from(redactor.withoutLongValues(bytes.toString(encoding)), encoding);
    return {
      ...redactor.withoutLongValues(about),
      base64: content.equals(bytes) ? base64 : content.toString('base64'),
    };
  }
  const redacted = redactor.withoutLongValues(value);
  if (redacted === value || !ANSWERS.has(name)) return redacted;
  throw invalidField(
    name,
    'This holds a value that the organization redacts, which nobody could give as an answer.',
  );
}
