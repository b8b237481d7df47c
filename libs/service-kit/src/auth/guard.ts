import { hash } from 'node:crypto';
import { timestampMs } from '@bufbuild/protobuf/wkt';
import { Code } from '@connectrpc/connect';
import {
  ApiError,
  invalidField,
  memberActor,
  notFound,
  ON_BEHALF_HEADER,
  permissionDenied,
  type PersonHolder,
  type ResolveTokenResponse,
} from '@penstock/api';
import { validate as isUuid } from 'uuid';
import type { ServiceContext } from '../server/service';
import type { Trace } from '../telemetry/trace';
import { lacking, type Caller, type Member } from './call';
import { RateLimit } from './rate-limit';

/** Meeting any one member is enough, so an empty rule refuses everyone. */
export interface AccessRule {
  permission?: string;
  operator?: boolean;
  service?: boolean;
  anyone?: boolean;
  ownRuns?: boolean | undefined;
}

/** `jwt` is the token itself if it is one, and otherwise empty. */
type Token = { hash: string; jwt: string };

type Holder = ResolveTokenResponse['holder'];

export type ResolveToken = (token: Token, trace: Trace) => Promise<Holder>;

const INVALID_TOKEN = "The token has expired, or is not from this installation's OIDC issuer.";

type ReadHeader = (name: string) => string | undefined;

/** Tokens are long and random, so a fast hash is enough, and comparing hashes leaks nothing. */
export function hashToken(token: string): string {
  return hash('sha256', token);
}

/** Decides who is calling, and whether they may. */
export class Guard {
  private readonly serviceKeyHash: string;
  private readonly rateLimit: RateLimit;

  constructor(
    private readonly context: Pick<ServiceContext, 'settings' | 'clock'>,
    private readonly resolveToken: ResolveToken,
  ) {
    this.serviceKeyHash = hashToken(context.settings.serviceKey);
    this.rateLimit = new RateLimit(context.settings.requestsPerSecond);
  }

  async admit(rule: AccessRule, header: ReadHeader, trace: Trace): Promise<Caller> {
    if (rule.anyone) return { kind: 'anyone', actor: 'anyone' };
    const caller = await this.identify(header, trace);
    if (caller.kind !== 'member') {
      if (rule[caller.kind]) return caller;
      throw refusal(rule);
    }

    const chosen = header('penstock-organization');
    if (chosen && chosen !== caller.organizationId && chosen !== caller.organizationName) {
      throw notFound('organization', chosen);
    }
    if (rule.ownRuns && caller.permissions.includes('run:read-own')) return caller;
    if (!rule.permission || !caller.permissions.includes(rule.permission)) throw refusal(rule);
    return forRun(caller, rule.permission, header(ON_BEHALF_HEADER));
  }

  /** Counts a request against its organization's rate. */
  count(organizationId: string): void {
    this.rateLimit.take(organizationId, this.context.clock());
  }

  /** Counts requests that came within one that was let in. The next ones wait that much longer. */
  countMore(organizationId: string, requests: number): void {
    this.rateLimit.borrow(organizationId, requests);
  }

  private async identify(header: ReadHeader, trace: Trace): Promise<Caller> {
    const token = tokenIn(header);
    if (!token) throw unauthenticated('Send an API key as "Authorization: Bearer <key>".');
    if (token.hash === this.serviceKeyHash) return { kind: 'service', actor: 'service' };

    const found = await this.resolveToken(token, trace);
    const holder = validHolder(token, found, this.context.clock());
    if (holder.case === 'person') {
      return this.asMember(holder.value, header('penstock-organization'));
    }
    if (holder.case === 'operator') return { kind: 'operator', actor: 'operator' };
    const { keyId, organizationId, organizationName, permissions } = holder.value;
    const expiresAt = holder.value.expiresAt ? timestampMs(holder.value.expiresAt) : Infinity;
    const actor = `key:${keyId}`;
    return { kind: 'member', actor, organizationId, organizationName, permissions, expiresAt };
  }

  private asMember(person: PersonHolder, chosen: string | undefined): Caller {
    const { memberships } = person;
    const [membership, another] = memberships.filter(
      (each) => !chosen || chosen === each.organizationId || chosen === each.organizationName,
    );
    if (chosen && !membership) throw notFound('organization', chosen);
    if (!membership) throw permissionDenied(strangerMessage(person));
    if (another) {
      const names = memberships.map(({ organizationName }) => organizationName).join(', ');
      throw invalidField('', `Choose with the header Penstock-Organization among ${names}.`);
    }
    const { email, organizationId, organizationName, permissions } = membership;
    const place = { organizationId, organizationName, permissions };
    return { kind: 'member', actor: memberActor(email), email, ...place, expiresAt: Infinity };
  }
}

/** What a tool does to runs is its run's doing. No other change can be put down to a run. */
function forRun(caller: Member, permission: string, runId: string | undefined): Member {
  if (!runId || !isUuid(runId) || !['run:execute', 'run:kill'].includes(permission)) return caller;
  const isWorker = !caller.email && caller.permissions.includes('worker:serve');
  return isWorker ? { ...caller, actor: `run:${runId}`, runId } : caller;
}

export function tokenIn(header: ReadHeader): Token | undefined {
  const token = /^Bearer +(\S+) *$/i.exec(header('authorization') ?? '')?.[1];
  return token ? { hash: hashToken(token), jwt: isJwt(token) ? token : '' } : undefined;
}

/** Refuses a token that nobody holds, or that has expired. */
export function validHolder({ jwt }: Token, holder: Holder, now: number) {
  if (holder.case === undefined) {
    throw unauthenticated(jwt ? INVALID_TOKEN : 'The API key is unknown or revoked.');
  }
  const expiresAt = holder.case === 'operator' ? undefined : holder.value.expiresAt;
  const hasExpired = expiresAt ? timestampMs(expiresAt) <= now : holder.case === 'person';
  if (hasExpired) throw unauthenticated(jwt ? INVALID_TOKEN : 'The API key has expired.');
  return holder;
}

/** Each starts with a JSON object in base64. */
function isJwt(token: string): boolean {
  return token.startsWith('e') && /^[\w-]+\.[\w-]+\.[\w-]*$/.test(token);
}

/** Tells someone who is a member nowhere what an owner needs in order to add them. */
export function strangerMessage({ subject, email }: PersonHolder): string {
  const address = email ? `your address is ${email}` : 'it vouches for no address of yours';
  return `You are not a member of any organization. The issuer says that your subject is "${subject}", and ${address}. Ask an owner to add you.`;
}

export function unauthenticated(message: string): ApiError {
  return new ApiError(Code.Unauthenticated, message);
}

function refusal({ permission, operator }: AccessRule): ApiError {
  if (permission) return lacking(permission);
  const message = operator ? "This needs the operator's key." : 'This call is not open to users.';
  return permissionDenied(message);
}
