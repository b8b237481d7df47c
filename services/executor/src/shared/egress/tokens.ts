import { hash } from 'node:crypto';
import type { OAuth2Auth } from '@penstock/api';
import { headerValueFault, StepError } from '@penstock/graph';
import { isJsonObject, type JsonObject } from '@penstock/json';
import type { Trace } from '@penstock/service-kit';
import { isRetryableStatus } from '@penstock/service-kit/egress/statuses';
import { LRUCache } from 'lru-cache';
import type { Exchange, Outgoing } from './exchange';
import { Interrupter } from './transfer';

const TOKEN_TIMEOUT_MS = 10_000;
/** For a provider that does not say. A 401 ends it sooner. */
const DEFAULT_LIFETIME_S = 3600;
const RENEW_EARLY_S = 30;

export interface TokenClient {
  organizationId: string;
  auth: OAuth2Auth;
  secret: string;
}

interface Entry {
  token: Promise<string>;
  /** Known once the provider has answered. */
  value?: string;
  renewAt: number;
}

/** OAuth2 client-credentials tokens, in memory. Requests that need the same one share one fetch. */
export class Tokens {
  private readonly entries = new LRUCache<string, Entry>({ max: 10_000 });

  constructor(
    private readonly exchange: Exchange,
    private readonly clock: () => number,
  ) {}

  /** A token other than the `refused` one, which has just earned a 401. */
  get(client: TokenClient, trace: Trace, refused?: string): Promise<string> {
    const key = hash('sha256', JSON.stringify(client));
    const cached = this.entries.get(key);
    const isRefused = refused !== undefined && cached?.value === refused;
    if (cached && !isRefused && this.clock() < cached.renewAt) return cached.token;

    const entry: Entry = {
      renewAt: Infinity,
      token: this.fetch(client, trace).then(
        ({ value, lifetimeS }) => {
          entry.value = value;
          entry.renewAt = this.clock() + 1000 * Math.max(lifetimeS / 2, lifetimeS - RENEW_EARLY_S);
          return value;
        },
        (error: unknown) => {
          entry.renewAt = 0;
          throw error;
        },
      ),
    };
    this.entries.set(key, entry);
    return entry.token;
  }

  private async fetch(client: TokenClient, trace: Trace) {
    const request = tokenRequest(client);
    const interrupter = new Interrupter();
    const timeout = AbortSignal.timeout(TOKEN_TIMEOUT_MS);
    timeout.addEventListener('abort', () => interrupter.interrupt(timeout.reason));
    const { status, body } = await this.exchange(request, trace, interrupter);
    const grant: JsonObject = isJsonObject(body) ? body : {};
    const value = grant.access_token;
    if (
      status >= 300 ||
      typeof value !== 'string' ||
      value === '' ||
      !value.isWellFormed() ||
      headerValueFault(value)
    ) {
      const cause = typeof grant.error === 'string' ? grant.error : 'no usable access_token';
      throw new StepError(
        'http',
        `The token endpoint at ${request.url.host} answered ${status} (${cause})`,
        { retryable: isRetryableStatus(status) },
      );
    }
    const stated = Number(grant.expires_in ?? DEFAULT_LIFETIME_S);
    return { value, lifetimeS: Number.isFinite(stated) ? stated : DEFAULT_LIFETIME_S };
  }
}

function tokenRequest({ auth, secret }: TokenClient): Outgoing {
  const form = new URLSearchParams({ grant_type: 'client_credentials' });
  if (auth.scopes.length > 0) form.set('scope', auth.scopes.join(' '));
  if (auth.audience) form.set('audience', auth.audience);
  const headers: Record<string, string> = {
    accept: 'application/json',
    'content-type': 'application/x-www-form-urlencoded',
  };

  if (auth.credentialsInBody) {
    form.set('client_id', auth.clientId);
    form.set('client_secret', secret);
  } else {
    // RFC 6749, section 2.3.1: each half is form-encoded first.
    const login = [auth.clientId, secret].map(encodeURIComponent).join(':');
    headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`;
  }
  const url = new URL(auth.tokenUrl);
  return { method: 'POST', url, headers, body: form.toString(), needsBody: true };
}
