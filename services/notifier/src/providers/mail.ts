import { unescape } from 'node:querystring';
import { derivedId } from '@penstock/service-kit';
import { createTransport } from 'nodemailer';
import { htmlOf } from '../text/html';
import { lines, plainText, shortened } from '../text/spans';
import { Fault } from './fault';
import type { Line, Provider } from './provider';
import { TIMEOUT_MS } from './wire';

export const mail: Provider = {
  async send(sending) {
    const { channel, address, key, content, file } = sending;
    const { spans: body, buttons = [], subject, follows } = content;
    const links = buttons
      .flat()
      .flatMap((each) => ('url' in each ? { text: each.text, href: each.url } : []));
    const spans = links.length > 0 ? lines(body, '', ...links) : body;
    // The same at each attempt, so a mail program shows a repeat once.
    const idOf = (of: string) =>
      `<${derivedId(channel.organizationId, of)}@${channel.from.split('@')[1]}>`;
    const message = {
      from: channel.from,
      to: address,
      subject: shortened(subject ?? plainText(body).trim().split('\n', 1).join(), 150),
      text: plainText(spans, { withUrls: true }),
      html: `<div style="white-space: pre-wrap">${htmlOf(spans).replaceAll('\n', '<br>')}</div>`,
      attachments: file && [{ filename: file.name, content: file.bytes }],
      messageId: idOf(key),
      ...(follows && { inReplyTo: idOf(follows), references: idOf(follows) }),
      headers: { 'Auto-Submitted': 'auto-generated' },
    };
    await withServer(sending, (transport) => transport.sendMail(message));
    return message.messageId;
  },

  async greet(line) {
    await withServer(line, (transport) => transport.verify());
    return {};
  },
};

type Transport = ReturnType<typeof createTransport>;

async function withServer(
  { channel, wire }: Line,
  work: (transport: Transport) => Promise<unknown>,
) {
  const url = new URL(channel.url);
  const secure = url.protocol === 'smtps:';
  const port = Number(url.port) || (secure ? 465 : 587);
  const user = unescape(url.username);
  let socket;
  try {
    const connection = (socket = await wire.socketTo(channel.organizationId, url.hostname, port));
    await work(
      createTransport({
        host: url.hostname,
        port,
        secure,
        // A password never travels in the clear.
        ...(user && { auth: { user, pass: channel.secret }, requireTLS: true }),
        getSocket: (_, callback) => callback(null, { connection }),
        greetingTimeout: TIMEOUT_MS,
        socketTimeout: TIMEOUT_MS,
        disableFileAccess: true,
        disableUrlAccess: true,
      }),
    );
  } catch (error) {
    const isRefusal = error instanceof Error && Reflect.get(error, 'responseCode') >= 500;
    throw isRefusal ? Fault.refusal(error.message) : Fault.ofError(error);
  } finally {
    socket?.end();
  }
}
