import { create } from '@bufbuild/protobuf';
import {
  agrees,
  AnswerSchema,
  choicesOf,
  CLIENT_HEADER,
  failedPrecondition,
  opensWidget,
  permissionDenied,
  quorumFor,
  REQUEST_EVENTS,
  specOf,
  timestampOf,
  VoteSchema,
  type Person,
  type Reply,
  type Request,
} from '@penstock/api';
import { DENY } from '@penstock/graph';
import type {
  MemberCall,
  Redactors,
  ResolvePeople,
  ServiceContext,
  Trace,
} from '@penstock/service-kit';
import { actorOf, isRequester, mayAnswer, suffice } from '../requests/assignees';
import type { Book, Entry } from '../requests/book';
import { fittingForm } from '../requests/form-schema';
import { getRequest, type Stored } from '../requests/store';
import { aliasesOf } from './aliases';
import { requireOpen } from './closed';
import { holds, readReply, type Holdings } from './reading';
import { keptChanges, withRealData } from './redaction';

const MOST_COMMENTS = 20;
const HAS_VOTED = 'You have already answered this request, and count once.';

export interface Attempt {
  organizationId: string;
  id: string;
  /** For an API key, the caller must have checked that it holds `request:answer`. */
  by: { email: string } | { key: { actor: string; permissions: readonly string[] } };
  channel: string;
  reply?: Partial<Reply> | undefined;
  /** The index of the chosen action, which replaces the reply's own. */
  button?: number | undefined;
  /** The index of the vote that it agrees with, whose data replaces the reply's own. */
  agreesWith?: number | undefined;
  /** The reply's data was submitted on the request's page. */
  isFromPage?: boolean;
  trace: Trace;
}

type Answerer = Pick<Attempt, 'organizationId' | 'by' | 'trace'>;

/** Adds to a request what one person would be refused if they answered it, and why. */
export type Foresight = (request: Request) => Request;

export interface Voter extends Holdings {
  actor: string;
  name: string;
  /** The actors whose requests it cannot approve. */
  aliases: string[];
  /** Unset for a key. */
  person?: Person;
}

/** Decides whose answer counts. Answers to one request take turns on its row, so one wins. */
export class Answering {
  constructor(
    private readonly context: ServiceContext,
    private readonly book: Book,
    private readonly resolvePeople: ResolvePeople,
    private readonly publicUrl: string,
    private readonly redactors: Redactors,
  ) {}

  answer(attempt: Attempt): Promise<Request> {
    return this.admit(attempt, (entry, stored, voter) =>
      this.record(entry, stored, voter, attempt),
    );
  }

  /** Does some work on a locked request, if that is open and is for whoever attempts it. */
  async admit(
    attempt: Attempt,
    work: (entry: Entry, stored: Stored, voter: Voter) => Promise<void>,
  ): Promise<Request> {
    const voter = await this.voterOf(attempt);
    return this.book.write(async (entry) => {
      const stored = await getRequest(entry.sql, attempt, 'for update');
      const { request } = stored;
      if (!isFor(request, voter)) throw permissionDenied(notFor(request, voter));
      requireOpen(request, entry.now);
      await work(entry, stored, voter);
      return request;
    });
  }

  foresightFor({ caller, trace }: MemberCall): Promise<Foresight> {
    const { organizationId, permissions } = caller;
    const attempt = { organizationId, by: answererOf(caller), trace };
    return this.foresight(permissions.includes('request:answer') ? attempt : undefined);
  }

  async foresight(attempt: Answerer | undefined): Promise<Foresight> {
    const voter = attempt && (await this.voterOf(attempt));
    return (request) => {
      const spec = specOf(request);
      const barred = voter && isOwn(request, voter) ? choicesOf(spec) : [];
      const refusedActions = barred.map(({ id }) => id).filter((id) => id !== DENY);
      const refusedCapabilities = spec.capabilities.filter((each) => voter && !holds(voter, each));
      const refusal = refusalOf(request, voter);
      return { ...request, refusal, refusedActions, refusedCapabilities };
    };
  }

  private async record(entry: Entry, stored: Stored, voter: Voter, attempt: Attempt) {
    const paths = stored.inside.run?.redactPaths;
    const redactor = paths?.length
      ? await this.redactors.of(stored.organizationId, paths)
      : undefined;
    const request = withRealData(stored, redactor);
    const spec = specOf(request);
    const { actor, name } = voter;
    const { organizationId, channel, trace } = attempt;
    if (spec.kind === 'widget') {
      const url = `${this.publicUrl}/console/inbox/${request.id}?organization=${organizationId}`;
      throw failedPrecondition(`This is a page, and takes no answer. Open it at ${url}`);
    }
    const { limits } = this.context.settings;
    const reply = replyOf(request, attempt);
    if (reply.dataJson && (attempt.isFromPage || opensWidget(spec, reply.action ?? ''))) {
      reply.dataJson = await fittingForm(entry.sql, request, reply.dataJson, limits);
    }
    const reading = readReply(spec, reply, voter, limits);
    const cast = (actionId: string, note: string) =>
      create(VoteSchema, { by: actor, name, channel, at: timestampOf(entry.now), actionId, note });

    if ('comment' in reading) {
      // A chat can send the same reply again.
      if (request.comments.some(({ by, note }) => by === actor && note === reading.comment)) return;
      const comments = [...request.comments, cast('', reading.comment)].slice(-MOST_COMMENTS);
      return entry.revise(stored, REQUEST_EVENTS.updated, { comments });
    }
    const answer = create(AnswerSchema, reading);
    const { actionId } = answer;
    if (actionId && actionId !== DENY && isOwn(request, voter)) {
      throw permissionDenied('You cannot approve your own request.');
    }
    if (hasVoted(request, voter)) throw failedPrecondition(HAS_VOTED);

    const votes = [...request.votes, { ...cast(actionId, answer.note), dataJson: answer.dataJson }];
    const agreeing = votes.filter((vote) => agrees(vote, answer)).length;
    if (agreeing < quorumFor(spec, actionId)) {
      await entry.revise(stored, REQUEST_EVENTS.updated, keptChanges(stored, { votes }, redactor));
    } else {
      const closing = { votes, answer, closedAt: timestampOf(entry.now) };
      await entry.close(stored, 'ANSWERED', keptChanges(stored, closing, redactor));
    }
    entry.audit({ actor, trace }, 'request.answered', stored, { actionId, channel });
  }

  private async voterOf({ organizationId, by, trace }: Answerer): Promise<Voter> {
    const { people, keyMakers } = await this.resolvePeople(organizationId, trace);
    if ('key' in by) {
      const { actor, permissions } = by.key;
      const aliases = aliasesOf(actor, keyMakers);
      return { actor, aliases, name: `API key …${actor.slice(-8)}`, permissions, capabilities: [] };
    }
    const person = people.find(({ member }) => member?.email === by.email);
    if (!person?.member) throw permissionDenied('You are not a member of this organization.');
    const { name, email, capabilities } = person.member;
    const { permissions } = person;
    const actor = actorOf(person);
    const aliases = aliasesOf(actor, keyMakers);
    return { actor, aliases, name: name || email, person, permissions, capabilities };
  }
}

/** The console says that it is the console. That is a label, and decides nothing. */
export function channelOf(call: Pick<MemberCall, 'header'>): string {
  return call.header(CLIENT_HEADER) === 'console' ? 'console' : 'api';
}

export function answererOf(caller: MemberCall['caller']): Attempt['by'] {
  return caller.email ? { email: caller.email } : { key: caller };
}

/** The reply that an attempt makes, with the button and the vote that it points to looked up. */
function replyOf(request: Request, { reply, button, agreesWith }: Attempt): Partial<Reply> {
  return {
    ...reply,
    ...(button !== undefined && { action: choicesOf(specOf(request))[button]?.id ?? '?' }),
    ...(agreesWith !== undefined && { dataJson: request.votes[agreesWith]?.dataJson }),
  };
}

function isFor(request: Request, { person, permissions }: Voter): boolean {
  const spec = specOf(request);
  return person
    ? mayAnswer(request, person)
    : spec.assignees.length === 0 && suffice(permissions, spec);
}

function notFor(request: Request, { person, permissions }: Voter): string {
  const { permission } = specOf(request);
  if (permission && !permissions.includes(permission)) {
    return `Answering this request needs the permission ${permission}.`;
  }
  const hint = person ? '' : ' It has assignees, and an API key is none of them.';
  return `This request is not for you to answer.${hint}`;
}

function isOwn(request: Request, { aliases }: Voter): boolean {
  return aliases.some((actor) => isRequester(specOf(request), actor));
}

function hasVoted({ votes }: Request, { actor }: Voter): boolean {
  return votes.some(({ by }) => by === actor);
}

function refusalOf(request: Request, voter: Voter | undefined): string {
  if (request.status !== 'PENDING') return 'This request is closed.';
  if (!voter) return 'Your role does not let you answer requests.';
  if (!isFor(request, voter)) return notFor(request, voter);
  return hasVoted(request, voter) ? HAS_VOTED : '';
}
