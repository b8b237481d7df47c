import { printJson } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import { retryAfterMs } from '@penstock/service-kit/egress/statuses';
import { Webhook } from 'standardwebhooks';
import { htmlOf } from '../text/html';
import { plainText } from '../text/spans';
import { Fault } from './fault';
import type { Provider } from './provider';

export const webhook: Provider = {
  async send({ channel, wire, key, createdAt, content, file, traceHeaders }) {
    const { spans, buttons = [], event } = content;
    const id = `msg_${derivedId(channel.organizationId, key)}`;
    const now = new Date();
    const links = buttons.flat().filter((button) => 'url' in button);
    const body = printJson({
      type: event?.type ?? 'message',
      timestamp: createdAt.toISOString(),
      text: plainText(spans),
      html: htmlOf(spans),
      buttons: links,
      data: event?.data ?? null,
      ...(file && { file: { name: file.name, base64: file.bytes.toString('base64') } }),
    });
    const headers = {
      ...traceHeaders,
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(channel.secret).sign(id, now, body),
    };
    const reply = await wire
      .post(channel.organizationId, channel.url, { headers, body, ignoresBody: true })
      .catch((error: unknown) => Promise.reject(Fault.ofError(error)));
    if (reply.ok) return id;

    const waitMs =
      retryAfterMs(reply.headers.get('retry-after') ?? undefined, now.getTime()) || undefined;
    throw Fault.ofStatus(reply.status, `The endpoint answered ${reply.status}`, waitMs);
  },

  // A receiver is sent nothing until there is something to say.
  greet: async () => ({}),
};
