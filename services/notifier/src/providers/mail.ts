import { unescape } from 'node:querystring';
import { derivedId } from '@penstock/service-kit';
import { createTransport } from 'nodemailer';
import { htmlOf } from '../text/html';
import { lines, plainText, shortened } from '../text/spans';
import { Fault } from './fault';
import { mailToken } from './mail-tokens';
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

type Work = (transport: Transport) => Promise<unknown>;

type Credential = { pass: string } | { type: 'OAuth2'; accessToken: string };

async function withServer(line: Line, work: Work): Promise<void> {
  const { oauth, secret } = line.channel;
  try {
    if (!oauth) return await connect(line, { pass: secret }, work);
    const sendWith = (accessToken: string) => connect(line, { type: 'OAuth2', accessToken }, work);
    const token = await mailToken(line, oauth);
    await sendWith(token).catch(async (error: unknown) => {
      if (Reflect.get(Object(error), 'code') !== 'EAUTH') throw error;
      await sendWith(await mailToken(line, oauth, token));
    });
  } catch (error) {
    const isRefusal = error instanceof Error && Reflect.get(error, 'responseCode') >= 500;
    throw isRefusal ? Fault.refusal(error.message) : Fault.ofError(error);
  }
}

async function connect({ channel, wire }: Line, credential: Credential, work: Work): Promise<void> {
  const url = new URL(channel.url);
  const secure = url.protocol === 'smtps:';
  const port = Number(url.port) || (secure ? 465 : 587);
  const user = unescape(url.username);
  const connection = await wire.socketTo(channel.organizationId, url.hostname, port);
  try {
    await work(
      createTransport({
        host: url.hostname,
        port,
        secure,
        name: ownName(wire.publicUrl, channel.from),
        // A password or a token never travels in the clear.
        ...(user && { auth: { user, ...credential }, requireTLS: true }),
        getSocket: (_, callback) => callback(null, { connection }),
        greetingTimeout: TIMEOUT_MS,
        socketTimeout: TIMEOUT_MS,
        disableFileAccess: true,
        disableUrlAccess: true,
      }),
    );
  } finally {
    connection.end();
  }
}

/** Relays refuse a greeting that has no real name in it, such as a pod's or an address. */
function ownName(publicUrl: string, from: string): string {
  const { hostname } = new URL(publicUrl);
  return /\.[a-z][\w-]*$/.test(hostname) ? hostname : from.slice(from.lastIndexOf('@') + 1);
}
