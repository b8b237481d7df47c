import { setTimeout as sleep } from 'node:timers/promises';
import { isUnavailable } from '@penstock/api';
import {
  Queue,
  traceFrom,
  traceHeaders,
  workOn,
  type Database,
  type Job,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { v7 as uuid } from 'uuid';
import type { Line } from '../providers/provider';
import type { ChatDependencies } from './callbacks';
import type { Speaker } from './conversation';
import type { SlackAction } from './slack-callbacks';

/** Slack waits three seconds, of which the network and the queue take a part. */
const ANSWER_WITHIN_MS = 500;

type Origin = Pick<Line, 'channel'> & Pick<Speaker, 'trace'>;

/**
 * Stores what people do in Slack before it acts on that, so that Slack is answered in time however
 * slow the other services are. Slack shows an error for a late answer, and sends no press again.
 */
export class SlackInbox {
  private readonly queue: Queue;
  private readonly loop: Loop;
  /** A job whose lease has run out may still be under way here. */
  private readonly underWay = new Map<string, Promise<void>>();

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: ChatDependencies & { database: Database },
  ) {
    this.queue = new Queue(deps.database, 'slack_callbacks');
    this.loop = workOn(this.queue, context, "handle Slack's callbacks", (job) => this.resume(job));
  }

  /** Gives what to tell a command's sender, if that is known at once. Anything else is whispered. */
  async take(origin: Origin, action: SlackAction): Promise<string | undefined> {
    const key = uuid();
    const headers = { ...traceHeaders(origin.trace), key, channel: origin.channel.id };
    const job = { headers, payload: Buffer.from(JSON.stringify(action)) };
    const rows = await this.deps.database.execute<{ id: string }>(
      this.queue.insertion([job], { leased: true }),
    );
    const ids = rows.map(({ id }) => id);

    const acting = this.act(origin, action);
    const answering = Promise.race([
      acting.catch(() => undefined),
      sleep(ANSWER_WITHIN_MS, undefined),
    ]);
    const finishing = Promise.all([acting, answering]).then(async ([said, answered]) => {
      if (action.type !== undefined || answered === undefined) {
        await this.whisper(origin, action, said);
      }
      await this.queue.settle({ done: ids, failed: [] });
    });
    this.underWay.set(key, finishing);
    // If it fails, the job is taken again once its lease has run out.
    void finishing.catch(() => this.loop.nudge()).finally(() => this.underWay.delete(key));
    const answer = await answering;
    return action.type === undefined ? answer : undefined;
  }

  async close(): Promise<void> {
    await this.loop.close();
    await Promise.allSettled(this.underWay.values());
  }

  private async resume({ headers, payload }: Job): Promise<void> {
    const earlier = this.underWay.get(headers.key ?? '');
    if (earlier) return earlier;
    const channel = await this.deps.channels.open(headers.channel ?? '');
    if (!channel) return;
    const origin = { channel, trace: traceFrom((name) => headers[name]) };
    const action: SlackAction = JSON.parse(Buffer.from(payload).toString());
    await this.whisper(origin, action, await this.act(origin, action));
  }

  /** An action that cannot be handled is passed over, or it would be tried for ever. */
  private act(origin: Origin, action: SlackAction): Promise<string | undefined> {
    return this.converse({ ...origin, userId: placeOf(action).user }, action).catch(
      (error: unknown) => {
        if (isUnavailable(error)) throw error;
        this.context.log.error({ err: error }, 'Passed over a callback from Slack');
        return 'Something went wrong in Penstock, and that was not recorded.';
      },
    );
  }

  private converse(speaker: Speaker, action: SlackAction): Promise<string | undefined> {
    const { conversation } = this.deps;
    const { channel: chat, user } = placeOf(action);
    // A direct message goes by its user, since the app cannot write between two other people.
    const surface = { kind: 'slack', channel: chat.startsWith('D') ? user : chat } as const;
    if (action.type === 'block_actions') {
      return conversation.press(speaker, action.actions[0]?.value);
    }
    if (action.type === undefined) {
      return conversation.command(speaker, surface, action.trigger_id, action.text);
    }
    const { text, ts, thread_ts: thread } = action.event;
    return conversation.handleMessage(speaker, {
      surface,
      text,
      thread: { id: thread ?? ts, messageId: ts },
      repliesTo: thread && `${chat}/${thread}`,
    });
  }

  /** Only that user sees it. It is no delivery, and is not sent again if it fails. */
  private async whisper(origin: Origin, action: SlackAction, said: string | undefined) {
    if (!said) return;
    const line = { channel: origin.channel, wire: this.deps.wire };
    const { callSlack, escapedForSlack } = await import('../providers/slack');
    const message = { ...placeOf(action), text: escapedForSlack(said) };
    await callSlack(line, ({ chat }) => chat.postEphemeral(message)).catch(() => {});
  }
}

function placeOf(action: SlackAction): { channel: string; user: string; thread_ts?: string } {
  if (action.type === 'block_actions') return { channel: action.channel.id, user: action.user.id };
  if (action.type === undefined) return { channel: action.channel_id, user: action.user_id };
  const { channel, user, thread_ts } = action.event;
  return { channel, user, thread_ts };
}
