import { isJsonObject, type JsonObject } from '@penstock/json';
import type { Redactor } from '@penstock/service-kit';

/** These say who is asked, or where a message goes. Without the real value, it would not arrive. */
const ADDRESSES = new Set(['assignees', 'requester', 'escalate', 'surface', 'surfaces', 'chatId']);
const TEXTS = new Set(['title', 'message', 'text']);

/** The options of an approval request or a message, without the values that its run redacts. */
export function forPeople(options: JsonObject, redactor: Redactor | undefined): JsonObject {
  if (!redactor) return options;
  const input = isJsonObject(options.widget) ? options.widget.input : undefined;
  redactor.note(input);
  const members = Object.entries(options).map(([name, value]) => {
    if (ADDRESSES.has(name)) return [name, value];
    if (TEXTS.has(name) && typeof value === 'string') return [name, redactor.text(value)];
    if (name === 'widget' && isJsonObject(value) && input !== undefined) {
      return [name, { ...redactor.withoutLongValues(value), input: redactor.value(input) }];
    }
    return [name, typeof value === 'number' ? value : redactor.withoutLongValues(value)];
  });
  return Object.fromEntries(members);
}
