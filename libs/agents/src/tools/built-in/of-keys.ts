import { randomUUID } from 'node:crypto';
import { isoOf, MessageService, RequestService, requestSpecOf, WidgetService } from '@penstock/api';
import type { Reach } from './built-in';

/** What the command that serves the tools gives them. */
export type Outside = Pick<Reach, 'client' | 'draftPlan'>;

/** How one call of a built-in tool reaches Penstock from outside any run: by the public API alone. */
export function reachWith({ client, draftPlan }: Outside): Reach {
  const idempotencyKey = randomUUID();
  return {
    client,
    draftPlan,
    idempotencyKey,

    async send({ text, parseMode, surface, file }) {
      const message = { text, parseMode, surface, file };
      const { delivery } = await client(MessageService).sendMessage({ message, idempotencyKey });
      return delivery?.id ?? '';
    },

    async askPeople(_kind, optionsJson) {
      const spec = requestSpecOf('widget', JSON.parse(optionsJson));
      const { request } = await client(RequestService).openRequest({ spec, idempotencyKey });
      return { id: request?.id ?? '', expiresAt: isoOf(request?.expiresAt) ?? '' };
    },

    async pushToWidget(change) {
      return (await client(WidgetService).changeWidget({ change, idempotencyKey })).wasOpen;
    },

    async takeSubmits(id, after) {
      const { batch } = await client(WidgetService).listSubmits({ id, after });
      const { submitsJson = '[]', lastSeq = after, closed = false } = batch ?? {};
      return { submitsJson, lastSeq, closed };
    },

    async bindContext(optionsJson, remove) {
      await client(MessageService).setBinding({ binding: JSON.parse(optionsJson), remove });
    },
  };
}
