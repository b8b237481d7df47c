import type { Connection, ConnectionAuth, OAuth2Auth } from '@penstock/api';
import { headerValueFault, StepError } from '@penstock/graph';
import { isJsonObject, type JsonObject } from '@penstock/json';
import type { Trace } from '@penstock/service-kit';
import { isRetryableStatus } from '@penstock/service-kit/egress/statuses';
import { TokenCache, type Grant } from '@penstock/service-kit/egress/token-cache';
import type { Exchange, Outgoing } from './exchange';
import { installationTokenRequest } from './github-app';
import { Interrupter } from './transfer';

const TOKEN_TIMEOUT_MS = 10_000;

/** The ways of authenticating in which the secret is traded for a token. */
type TokenScheme = Extract<ConnectionAuth['scheme'], { case: 'oauth2' | 'githubApp' }>;

export interface TokenSource {
  scheme: TokenScheme;
  /** Where the secret, or a proof of it, is sent. */
  url: URL;
}

export interface TokenClient extends TokenSource {
  organizationId: string;
  secret: string;
}

export function tokenSourceOf({ baseUrl, auth }: Connection): TokenSource | undefined {
  const scheme = auth?.scheme;
  if (scheme?.case === 'oauth2') return { scheme, url: new URL(scheme.value.tokenUrl) };
  if (scheme?.case !== 'githubApp') return undefined;
  const path = `/app/installations/${scheme.value.installationId}/access_tokens`;
  return { scheme, url: new URL(baseUrl.replace(/\/+$/, '') + path) };
}

/** Fetches the tokens of connections, and keeps each until shortly before it expires. */
export class Tokens {
  private readonly cache: TokenCache;

  constructor(
    private readonly exchange: Exchange,
    private readonly clock: () => number,
  ) {
    this.cache = new TokenCache(clock);
  }

  /** A token other than the `refused` one, which has just earned a 401. */
  get(client: TokenClient, trace: Trace, refused?: string): Promise<string> {
    return this.cache.get(client, () => this.fetch(client, trace), refused);
  }

  private async fetch({ scheme, url, secret }: TokenClient, trace: Trace): Promise<Grant> {
    const request =
      scheme.case === 'oauth2'
        ? oauthRequest(scheme.value, secret, url)
        : await installationTokenRequest(scheme.value, secret, url, this.clock());
    const interrupter = new Interrupter();
    const timeout = AbortSignal.timeout(TOKEN_TIMEOUT_MS);
    timeout.addEventListener('abort', () => interrupter.interrupt(timeout.reason));
    const { status, body } = await this.exchange(request, trace, interrupter);

    const grant: JsonObject = isJsonObject(body) ? body : {};
    // GitHub does not use OAuth's names. Its tokens last an hour, which is the default.
    const [token, cause] =
      scheme.case === 'oauth2' ? [grant.access_token, grant.error] : [grant.token, grant.message];
    const isUsable = typeof token === 'string' && token !== '' && token.isWellFormed();
    if (status < 300 && isUsable && !headerValueFault(token)) {
      return { token, lifetimeS: grant.expires_in };
    }
    throw new StepError(
      'http',
      `The token endpoint at ${url.host} answered ${status} (${typeof cause === 'string' ? cause : 'no usable access_token'})`,
      { retryable: isRetryableStatus(status) },
    );
  }
}

function oauthRequest(auth: OAuth2Auth, secret: string, url: URL): Outgoing {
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
  return { method: 'POST', url, headers, body: form.toString(), needsBody: true };
}
