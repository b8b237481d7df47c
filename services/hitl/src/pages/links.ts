import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Person } from '@penstock/api';
import type { Database, ResolvePeople, ServiceContext, Trace } from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import type { Attempt } from '../answers/answering';
import { mayAnswer } from '../requests/assignees';
import { selectRequests, type Stored } from '../requests/store';
import { deadlinesOf } from '../requests/timing';

export const PAGE_PATH = '/requests/';

/** The console shows a widget to whoever has its link. No server is sent what follows the "#". */
export function widgetPath(token: string): string {
  return `/console/page#link=${token}`;
}

/** What a link stands for. */
interface Visit {
  stored: Stored;
  memberId: string;
  /** Where the link was sent, as an answer records it. */
  channel: string;
}

type Admission = { person: Person; attempt: Attempt } | { refusal: 'expired' | 'withdrawn' };

interface LinksDependencies {
  publicUrl: string;
  database: Database;
  resolvePeople: ResolvePeople;
}

/** Links that are signed for one person and one request, with a key that only that request has. */
export class Links {
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: LinksDependencies,
  ) {}

  linkFor(stored: Stored, memberId: string, channel: string): string {
    return this.deps.publicUrl + PAGE_PATH + tokenOf({ stored, memberId, channel });
  }

  widgetLinkFor(stored: Stored, memberId: string): string {
    return this.deps.publicUrl + widgetPath(tokenOf({ stored, memberId, channel: 'link' }));
  }

  /** Gives nothing for a token that was not made here. */
  async visitOf(token: string): Promise<Visit | undefined> {
    const [id = '', memberId = '', channel = ''] = token.split('.');
    if (!isUuid(id)) return undefined;
    const [stored] = await this.deps.database.use((sql) => selectRequests(sql, 'id = $1', [id]));
    if (!stored) return undefined;
    const visit = { stored, memberId, channel };
    const [given, expected] = [Buffer.from(token), Buffer.from(tokenOf(visit))];
    return given.length === expected.length && timingSafeEqual(given, expected) ? visit : undefined;
  }

  /** A link holds until its request's deadline, and while its person may answer that. */
  async admit({ stored, memberId, channel }: Visit, trace: Trace): Promise<Admission> {
    const { organizationId, request } = stored;
    if (deadlinesOf(request).expire <= this.context.clock()) return { refusal: 'expired' };
    const { people } = await this.deps.resolvePeople(organizationId, trace);
    const person = people.find(({ member }) => member?.id === memberId);
    if (!person?.member || !mayAnswer(request, person)) return { refusal: 'withdrawn' };
    const by = { email: person.member.email };
    return { person, attempt: { organizationId, id: request.id, by, channel, trace } };
  }
}

/** It ends in a letter or a digit, since mail programs leave a link's last punctuation out. */
function tokenOf({ stored, memberId, channel }: Visit): string {
  const claim = `${stored.request.id}.${memberId}.${channel}`;
  const signature = createHmac('sha256', stored.inside.linkKey).update(claim).digest('hex');
  return `${claim}.${signature.slice(0, 32)}`;
}
