import {
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebAPIRequestError,
  WebClient,
  type FetchFunction,
  type KnownBlock,
  type RichTextElement,
} from '@slack/web-api';
import { plainText, shortened, type Span } from '../text/spans';
import { Fault } from './fault';
import type { Button, Line, Provider, Sending } from './provider';

const RETRYABLE_ERRORS =
  /^(?:rate_?limited|service_unavailable|(?:internal|fatal)_error|request_timeout)$/;

export async function callSlack<T>(
  { channel, wire }: Line,
  call: (client: WebClient) => Promise<T>,
) {
  const fetch: FetchFunction = (url, { headers = {}, body } = {}) =>
    wire.post(channel.organizationId, String(url), {
      headers,
      body: typeof body === 'string' ? body : '',
    });
  const client = new WebClient(channel.secret, {
    fetch,
    slackApiUrl: channel.url || undefined,
    // The queue does the waiting, so that it outlives this process.
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logLevel: LogLevel.ERROR,
  });
  try {
    return await call(client);
  } catch (error) {
    throw faultOf(error);
  }
}

export const slack: Provider = {
  async send(sending) {
    const { address, content, ref, file } = sending;
    if (file) return upload(sending, file);
    const { spans, buttons = [] } = content;
    // Slack's mrkdwn cannot escape its own marks. In rich text, every character is itself.
    const section = { type: 'rich_text_section', elements: spans.map(elementOf) } as const;
    const blocks: KnownBlock[] = [
      { type: 'rich_text', elements: [section] },
      ...buttons.map((row) => ({ type: 'actions' as const, elements: row.map(buttonOf) })),
    ];
    const message = { blocks, text: escapedForSlack(shortened(plainText(spans), 300)) };

    if (ref) {
      const [channel = '', ts = ''] = ref.split('/');
      await callSlack(sending, ({ chat }) => chat.update({ ...message, channel, ts }));
      return ref;
    }
    const quiet = { mrkdwn: false, unfurl_links: false, unfurl_media: false };
    const sent = await callSlack(sending, ({ chat }) =>
      // oxlint-disable-next-line unicorn/require-post-message-target-origin -- this is no window
      chat.postMessage({ ...message, ...quiet, channel: address, thread_ts: content.thread?.id }),
    );
    return `${sent.channel}/${sent.ts}`;
  },

  greet: async (line) => ({ botId: (await callSlack(line, ({ auth }) => auth.test())).user_id }),
};

/** A file needs its conversation's id, which the message before it has brought. */
async function upload(sending: Sending, { name, bytes }: NonNullable<Sending['file']>) {
  const { channel, wire, content, after = '' } = sending;
  const [conversation = ''] = after.split('/');
  const { upload_url: url = '', file_id: id = '' } = await callSlack(sending, ({ files }) =>
    files.getUploadURLExternal({ filename: name, length: bytes.length }),
  );
  const headers = { 'content-type': 'application/octet-stream' };
  const { ok, status } = await wire.post(channel.organizationId, url, { headers, body: bytes });
  if (!ok) throw Fault.ofStatus(status, `Slack answered ${status}`);
  const place = {
    channel_id: conversation,
    ...(content.thread && { thread_ts: content.thread.id }),
  };
  await callSlack(sending, ({ files }) =>
    files.completeUploadExternal({ files: [{ id, title: name }], ...place }),
  );
  return `${conversation}/${id}`;
}

/** Keeps a text from mentioning anyone. */
export function escapedForSlack(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function elementOf({ text, marks = [], href }: Span): RichTextElement {
  const names = marks.flatMap((mark) => (mark === 'spoiler' ? [] : mark === 'pre' ? 'code' : mark));
  const style = names.length > 0 && {
    style: Object.fromEntries(names.map((name) => [name, true])),
  };
  return href ? { type: 'link', url: href, text, ...style } : { type: 'text', text, ...style };
}

function buttonOf(button: Button, index: number) {
  const text = { type: 'plain_text', text: button.text, emoji: false } as const;
  const common = { type: 'button', text, action_id: `${button.kind}-${index}` } as const;
  if (button.kind !== 'answer') return { ...common, url: button.url };
  const style = (['primary', 'danger'] as const).find((each) => each === button.style);
  return { ...common, value: button.data, style };
}

function faultOf(error: unknown): Fault {
  if (error instanceof WebAPIRateLimitedError) {
    return Fault.retryable('Slack answered 429', error.retryAfter * 1000);
  }
  if (error instanceof WebAPIHTTPError) {
    return Fault.ofStatus(error.statusCode, `Slack answered ${error.statusCode}`);
  }
  if (error instanceof WebAPIPlatformError) {
    const message = `Slack answered ${error.data.error}`;
    return RETRYABLE_ERRORS.test(error.data.error)
      ? Fault.retryable(message)
      : Fault.refusal(message);
  }
  return Fault.ofError(error instanceof WebAPIRequestError ? error.original : error);
}
