import { once } from 'node:events';
import http from 'node:http';
import { exportJWK, generateKeyPair } from 'jose';
import { Provider } from 'oidc-provider';

/** What the provider says of a person, by their `sub`. */
export type Accounts = Record<string, Record<string, unknown>>;

export const OPENID_CLIENT = { id: 'console', secret: 'a-client-secret' };

/**
 * A certified OpenID provider on loopback. Like Okta, it gives `email_verified` only at UserInfo, and like
 * Entra ID, it puts `oid` in the ID token. It gives a refresh token only with `prompt=consent`.
 */
export async function startOpenIdProvider(accounts: Accounts) {
  const server = http.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = server.address();
  const url = `http://127.0.0.1:${typeof address === 'object' ? address?.port : ''}`;
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const jwks = { keys: [await exportJWK(privateKey)] };
  let signedIn = '';

  /** It answers once it knows where its client is. */
  function register(redirectUrl: string): void {
    const provider = new Provider(url, {
      jwks,
      clients: [
        {
          client_id: OPENID_CLIENT.id,
          client_secret: OPENID_CLIENT.secret,
          redirect_uris: [redirectUrl],
          grant_types: ['authorization_code', 'refresh_token'],
        },
      ],
      claims: { openid: ['sub', 'oid'], email: ['email', 'email_verified'] },
      cookies: { keys: ['a-cookie-key'] },
      features: { devInteractions: { enabled: false } },
      ttl: {
        AccessToken: 600,
        IdToken: 600,
        Grant: 600,
        Interaction: 600,
        RefreshToken: 600,
        Session: 600,
      },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    });
    async function consent(request: http.IncomingMessage, response: http.ServerResponse) {
      const grant = new provider.Grant({ accountId: signedIn, clientId: OPENID_CLIENT.id });
      grant.addOIDCScope('openid email offline_access');
      const result = { login: { accountId: signedIn }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    }
    const answer = provider.callback();
    server.on('request', (request, response) => {
      void (request.url?.startsWith('/interaction/') ? consent : answer)(request, response);
    });
  }

  /** Follows the redirects of a new browser in which a person signs in, and gives the query that it comes back with. */
  async function visit(start: string, sub: string): Promise<string> {
    signedIn = sub;
    const cookies = new Map<string, string>();
    let at = new URL(start);
    while (at.origin === url) {
      const headers = { cookie: [...cookies.values()].join('; ') };
      const response = await fetch(at, { headers, redirect: 'manual' });
      for (const cookie of response.headers.getSetCookie()) {
        cookies.set(cookie.replace(/=.*/, ''), cookie.replace(/;.*/, ''));
      }
      const location = response.headers.get('location');
      if (!location) throw new Error(`The provider answered: ${await response.text()}`);
      at = new URL(location, url);
    }
    return at.search;
  }

  return { url, register, visit, close: () => server.close().closeAllConnections() };
}
