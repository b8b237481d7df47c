import { Code } from '@connectrpc/connect';
import {
  ApiError,
  memberActor,
  permissionDenied,
  standingOf,
  surfaceLabel,
  type DeskService,
  type Person,
} from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import type { Database, Peer, ResolvePeople, Trace } from '@penstock/service-kit';
import type { ChatAgent, Remark } from '../agent/chat-agent';
import type { Channel } from '../channels/store';
import { contentOf } from '../deliveries/store';
import { plainText, shortened } from '../text/spans';
import { pressIn, type Press } from './presses';
import { repliedTo } from './replies';
import type { ChatStarts } from './starts';
import { typedJson } from './typed-json';

interface ConversationDependencies {
  database: Database;
  hitl: Peer<typeof DeskService>;
  resolvePeople: ResolvePeople;
  starts: ChatStarts;
  agent: ChatAgent;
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

const LONGEST_QUOTE = 4000;

/** The refusals that the person can correct. */
const MISTAKES = new Set([Code.InvalidArgument, Code.ResourceExhausted]);

/** What people do in chats, whichever chat. Each method gives what to tell them, if anything. */
export class Conversation {
  constructor(private readonly deps: ConversationDependencies) {}

  async press(speaker: Speaker, data: string | undefined): Promise<string | undefined> {
    const press = pressIn(data);
    if (!press) return undefined;
    return explained(async () => {
      const request = await this.answer(speaker, press).catch(pointingToForm);
      return `Recorded. ${standingOf(request)}.`;
    });
  }

  /**
   * Takes a message that is no command. It may answer a request, and may be for the chat's agent.
   * The card's edit says that a reply has counted.
   */
  async handleMessage(speaker: Speaker, remark: Remark): Promise<string | undefined> {
    const { database, agent } = this.deps;
    const { channel, trace } = speaker;
    const replied = remark.repliesTo && (await repliedTo(database, channel.id, remark.repliesTo));
    const { about, spans = [], thread } = replied ? contentOf(replied) : {};
    const quoted = thread ? '' : shortened(plainText(spans), LONGEST_QUOTE).toWellFormed();
    if (replied && replied.requestId) {
      const answer = { id: replied.requestId, reply: { text: typedJson(remark.text) } };
      // What is no answer, as to a request that has closed, is still for the agent.
      const refusal = await explained(
        () => this.answer(speaker, answer).then(() => undefined),
        about ? MISTAKES : REFUSALS,
      );
      if (!about || refusal) return refusal;
    }

    const reach = await agent.reachOf(channel, remark, about);
    if (!reach) return undefined;
    const refusal = await explained(async () => {
      const { member, permissions } = await this.personOf(speaker);
      const { email = '', name = '' } = member ?? {};
      const who = { actor: memberActor(email), name: name || email, permissions };
      await agent.handleMessage({ channel, trace }, { ...remark, ...who, reach, quoted });
      return undefined;
    });
    // Others in a bound chat are not told off for talking.
    return replied ? refusal : undefined;
  }

  /** `key` is the same when a provider sends the same command again. */
  command(speaker: Speaker, chat: SurfaceDocument, key: string, text: string) {
    const [, verb, pipeline, input = ''] = /^(\S*)\s*(\S*)\s*([^]*)/.exec(text.trim()) ?? [];
    return explained(async () => {
      requireNamed(speaker);
      if (verb !== 'run' || !pipeline) {
        const ids = `You are ${speaker.userId}, and this chat is ${surfaceLabel(chat)}.`;
        return `${ids} To start a pipeline, give the command run with its name.`;
      }
      const person = await this.personOf(speaker);
      await this.deps.starts.ask({
        ...speaker,
        person,
        chat,
        key,
        pipeline,
        input: typedJson(input),
      });
      // Slack shows nothing of a command, and the app may be unable to write where it was given.
      return chat.kind === 'slack'
        ? `${pipeline} is starting. If it has a form, that comes as a direct message.`
        : undefined;
    });
  }

  private async answer(speaker: Speaker, answer: Press | { id: string; reply: { text: string } }) {
    const { organizationId, kind: channel } = speaker.channel;
    const email = (await this.personOf(speaker)).member?.email;
    const { request } = await this.deps.hitl(speaker.trace, (desk, options) =>
      desk.answerOnBehalf({ organizationId, email, channel, ...answer }, options),
    );
    if (!request) throw new TypeError('hitl answered without a request');
    return request;
  }

  private async personOf(speaker: Speaker): Promise<Person> {
    const { channel, userId, trace } = speaker;
    requireNamed(speaker);
    const { people } = await this.deps.resolvePeople(channel.organizationId, trace);
    const link = channel.kind === 'slack' ? 'slackUserId' : 'telegramUserId';
    const person = people.find(({ member }) => member?.[link] === userId);
    if (person) return person;
    throw permissionDenied(`That does not count: your user, ${userId}, is linked to no member.`);
  }
}

function requireNamed({ userId }: Speaker): void {
  if (userId === '') {
    throw permissionDenied('That does not count. Write as yourself, and not anonymously.');
  }
}

/** A button cannot fill in a form, so whoever has pressed one for want of data is told what can. */
function pointingToForm(error: unknown): never {
  const lacksData =
    error instanceof ApiError && error.violations.some(({ path }) => path.startsWith('data'));
  if (!lacksData) throw error;
  throw new ApiError(
    error.code,
    `Not recorded. Use the card's link to fill this in. ${error.message}`,
  );
}

/** Gives what to tell the person: what the work has said, or a refusal that is worth `telling`. */
async function explained(
  work: () => Promise<string | undefined>,
  telling = REFUSALS,
): Promise<string | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof ApiError && REFUSALS.has(error.code))) throw error;
    return telling.has(error.code) ? error.message : undefined;
  }
}
