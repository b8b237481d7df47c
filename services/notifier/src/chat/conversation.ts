import { Code } from '@connectrpc/connect';
import {
  ApiError,
  permissionDenied,
  standingOf,
  surfaceLabel,
  type DeskService,
  type Person,
} from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import type { Database, Peer, ResolvePeople, Trace } from '@penstock/service-kit';
import type { Channel } from '../channels/store';
import { pressIn } from './presses';
import type { ChatStarts } from './starts';

interface Parts {
  database: Database;
  hitl: Peer<typeof DeskService>;
  resolvePeople: ResolvePeople;
  starts: ChatStarts;
}

/** Who has done something, as the provider has proved. */
export interface Speaker {
  channel: Channel;
  userId: string;
  trace: Trace;
}

/** The person's own faults. Any other error is thrown, so that the provider tries again. */
const REFUSALS = new Set([
  Code.InvalidArgument,
  Code.NotFound,
  Code.PermissionDenied,
  Code.FailedPrecondition,
  Code.ResourceExhausted,
]);

/** What people do in chats, whichever chat. Each method gives what to tell them, if anything. */
export class Conversation {
  constructor(private readonly parts: Parts) {}

  async press(speaker: Speaker, data: string | undefined): Promise<string | undefined> {
    const press = pressIn(data);
    if (!press) return undefined;
    return explained(async () => `Recorded. ${standingOf(await this.answer(speaker, press))}.`);
  }

  /** `ref` names the message that was replied to. The card's edit says that a reply has counted. */
  async reply(speaker: Speaker, ref: string, text: string): Promise<string | undefined> {
    const [card] = await this.parts.database.query<{ id: string }>(
      `select request_id as id from deliveries
       where request_id is not null and refs @> array[$2] and channel_id = $1`,
      [speaker.channel.id, ref],
    );
    if (!card) return undefined;
    return explained(async () => {
      await this.answer(speaker, { ...card, reply: { text } });
      return undefined;
    });
  }

  /** `key` is the same when a provider sends the same command again. */
  command(speaker: Speaker, chat: SurfaceDocument, key: string, text: string) {
    const [, verb, pipeline, input = ''] = /^(\S*)\s*(\S*)\s*([^]*)/.exec(text.trim()) ?? [];
    return explained(async () => {
      if (verb !== 'run' || !pipeline) {
        const ids = `You are ${speaker.userId}, and this chat is ${surfaceLabel(chat)}.`;
        return `${ids} To start a pipeline, give the command run with its name.`;
      }
      const person = await this.personOf(speaker);
      await this.parts.starts.ask({ ...speaker, person, chat, key, pipeline, input });
      return undefined;
    });
  }

  private async answer(
    speaker: Speaker,
    answer: { id: string; button?: number; reply?: { text: string } },
  ) {
    const { organizationId, kind: channel } = speaker.channel;
    const email = (await this.personOf(speaker)).member?.email;
    const { request } = await this.parts.hitl(speaker.trace, (desk, options) =>
      desk.answerOnBehalf({ organizationId, email, channel, ...answer }, options),
    );
    if (!request) throw new TypeError('hitl answered without a request');
    return request;
  }

  private async personOf({ channel, userId, trace }: Speaker): Promise<Person> {
    const { people } = await this.parts.resolvePeople(channel.organizationId, trace);
    const link = channel.kind === 'slack' ? 'slackUserId' : 'telegramUserId';
    const person = people.find(({ member }) => userId !== '' && member?.[link] === userId);
    if (person) return person;
    throw permissionDenied(`That does not count: your user, ${userId}, is linked to no member.`);
  }
}

async function explained(work: () => Promise<string | undefined>): Promise<string | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ApiError && REFUSALS.has(error.code)) return error.message;
    throw error;
  }
}
