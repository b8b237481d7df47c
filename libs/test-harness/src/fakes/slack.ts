import { createHmac, randomUUID } from 'node:crypto';
import { startFakeServer, type Reply } from './server';

// The limits are those of Slack's pages on rate limits and on Block Kit.
const LONGEST_TEXT = 3000;
const LONGEST_LABEL = 75;
const MOST_BUTTONS = 25;
const CALLBACK_MS = 3000;

interface Element {
  text: string & { text: string };
  value?: string;
  action_id?: string;
  elements?: Element[];
}

export interface SlackMessage {
  channel: string;
  ts: string;
  thread?: string | undefined;
  /** As the blocks show it. */
  text: string;
  /** For notifications, where mentions count. */
  fallback: string;
  buttons: { label: string; value: string | undefined }[];
}

const refusal = (error: string): Reply => ({ body: { ok: false, error } });

/** Slack's Web API on loopback, and its side of callbacks. */
export class FakeSlack {
  readonly token = 'xoxb-good';
  readonly signingSecret = 'a-signing-secret-for-tests';
  readonly messages: SlackMessage[] = [];
  /** One has its `channel` once its upload is complete. */
  readonly files: { name: string; length: number; bytes?: Buffer; channel?: string }[] = [];
  readonly whispers: { user: string; text: string }[] = [];
  readonly violations: string[] = [];
  url = '';
  host = '';
  close = async () => {};
  private readonly calledAt = new Map<string, number>();
  private readonly floods = new Map<string, number>();

  async start(): Promise<this> {
    const server = await startFakeServer(({ url: path, headers, body, bytes }) => {
      const upload = this.files[Number(/^\/upload\/(\d+)$/.exec(path)?.[1])];
      if (upload) return { body: `OK - ${Object.assign(upload, { bytes }).length}` };
      if (headers.authorization !== `Bearer ${this.token}`) return refusal('invalid_auth');
      return this.answer(path.slice(1), Object.fromEntries(new URLSearchParams(body)));
    });
    return Object.assign(this, { url: server.url, host: server.host, close: () => server.close() });
  }

  /** A user's id stands for the app's conversation with them. */
  in(channel: string): SlackMessage[] {
    return this.messages.filter((message) => message.channel === conversationOf(channel));
  }

  flood(channel: string, seconds: number): void {
    this.floods.set(channel, Date.now() + seconds * 1000);
  }

  press(
    url: string,
    { channel, buttons }: SlackMessage,
    label: string,
    user: string,
    forgery = {},
  ) {
    const actions = [{ value: buttons.find((button) => button.label === label)?.value }];
    const payload = {
      type: 'block_actions',
      user: { id: user },
      channel: { id: channel },
      actions,
    };
    return this.call(
      url,
      String(new URLSearchParams({ payload: JSON.stringify(payload) })),
      forgery,
    );
  }

  reply(url: string, { channel, ts, thread }: SlackMessage, text: string, user: string) {
    const event = {
      type: 'message',
      channel,
      user,
      ts: `${Date.now() / 1000}`,
      // A thread has no threads inside it.
      thread_ts: thread ?? ts,
      text,
    };
    return this.call(url, JSON.stringify({ type: 'event_callback', event }));
  }

  command(url: string, channel_id: string, text: string, user_id: string) {
    const form = { command: '/penstock', channel_id, user_id, text, trigger_id: randomUUID() };
    return this.call(url, String(new URLSearchParams(form)));
  }

  call(url: string, body: string, { secret = this.signingSecret, ageSeconds = 0 } = {}) {
    const seconds = String(Math.floor(Date.now() / 1000) - ageSeconds);
    const signature = createHmac('sha256', secret).update(`v0:${seconds}:${body}`).digest('hex');
    const headers = {
      'x-slack-request-timestamp': seconds,
      'x-slack-signature': `v0=${signature}`,
    };
    return fetch(url, { method: 'POST', headers, body, signal: AbortSignal.timeout(CALLBACK_MS) });
  }

  private upload(method: string, call: Record<string, string>): Reply {
    const { filename: name = '', length, files = '[]', channel_id: channel = '' } = call;
    if (method === 'files.getUploadURLExternal') {
      const id = String(this.files.push({ name, length: Number(length) }) - 1);
      return { body: { ok: true, file_id: id, upload_url: `${this.url}/upload/${id}` } };
    }
    const file = this.files[Number(JSON.parse(files)[0]?.id)];
    if (!file || file.bytes?.length !== file.length) return refusal('file_not_found');
    if (channel.startsWith('U')) return refusal('channel_not_found');
    file.channel = channel;
    return { body: { ok: true } };
  }

  private answer(method: string, call: Record<string, string>): Reply {
    const { channel: named = '', text: fallback = '', user = '', blocks = '[]' } = call;
    if (method === 'auth.test') return { body: { ok: true, user_id: 'UBOT' } };
    if (method === 'chat.postEphemeral') {
      return { body: { ok: this.whispers.push({ user, text: fallback }) > 0 } };
    }
    if (method.startsWith('files.')) return this.upload(method, call);
    if (named === 'missing') return refusal('channel_not_found');

    const channel = conversationOf(named);
    const isFast = Date.now() - (this.calledAt.get(channel) ?? 0) < 1000;
    const waitMs = isFast ? 1000 : (this.floods.get(channel) ?? 0) - Date.now();
    if (isFast) this.violations.push(`Too fast: ${fallback}`);
    if (waitMs > 0) {
      return { status: 429, headers: { 'retry-after': `${Math.ceil(waitMs / 1000)}` } };
    }
    this.calledAt.set(channel, Date.now());

    const [rich, ...rows]: { elements: Element[] }[] = JSON.parse(blocks);
    const pieces = rich?.elements[0]?.elements?.map((element) => element.text) ?? [];
    const text = pieces.join('');
    const buttons = rows.flatMap(({ elements }) =>
      elements.map((each) => ({ label: each.text.text, value: each.value })),
    );
    const isSound = ({ elements }: { elements: Element[] }) =>
      elements.length <= MOST_BUTTONS &&
      elements.every((each) => each.text.text.length <= LONGEST_LABEL) &&
      new Set(elements.map((each) => each.action_id)).size === elements.length;
    if (text.length > LONGEST_TEXT || !pieces.every(Boolean) || !rows.every(isSound)) {
      this.violations.push(`Invalid blocks: ${fallback}`);
      return refusal('invalid_blocks');
    }

    const { ts = `${this.messages.length + 1}.000100` } = call;
    const message = { channel, ts, text, fallback, buttons, thread: call.thread_ts };
    const edited = this.messages.find((each) => each.ts === ts && each.channel === named);
    if (method !== 'chat.update') this.messages.push(message);
    else if (edited) Object.assign(edited, message);
    else return refusal('message_not_found');
    return { body: { ok: true, channel, ts } };
  }
}

function conversationOf(channel: string): string {
  return channel.replace(/^U/, 'D');
}
