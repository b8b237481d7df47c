import { hash, randomUUID } from 'node:crypto';
import {
  exportJWK,
  generateKeyPair,
  SignJWT,
  type CryptoKey,
  type JWK,
  type JWTPayload,
} from 'jose';
import { startFakeServer, type Reply } from './server';

const AUDIENCE = 'penstock';

/** An OpenID provider on loopback. `env` points a stack at it. */
export async function startFakeIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256', { extractable: true });
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'first', alg: 'ES256' }];
  /** `signedIn` is whoever is at the browser. With nobody there, a sign-in is denied. */
  const state = { isDown: false, signedIn: '', lifetimeSeconds: 3600 };
  /** Codes and refresh tokens. Each works once. */
  const grants = new Map<string, { email: string; asked?: URLSearchParams }>();

  const server = await startFakeServer(async ({ url, headers, body }) => {
    const issuer = `http://${headers.host}`;
    const { pathname, searchParams } = new URL(url, issuer);
    if (state.isDown) return { status: 503 };
    if (pathname === '/keys') return { body: { keys } };
    if (pathname === '/authorize') return authorize(searchParams);
    if (pathname === '/token') return trade(new URLSearchParams(body));
    const endpoints = {
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
    };
    const algorithms = { id_token_signing_alg_values_supported: ['ES256'] };
    return { body: { issuer, jwks_uri: `${issuer}/keys`, ...endpoints, ...algorithms } };
  });

  const signing = { url: server.url, privateKey: await exportJWK(privateKey) };
  const tokenFor = tokenSigner(signing);

  function authorize(asked: URLSearchParams): Reply {
    const code = randomUUID();
    if (state.signedIn) grants.set(code, { email: state.signedIn, asked });
    const answer = new URLSearchParams(state.signedIn ? { code } : { error: 'access_denied' });
    answer.set('state', asked.get('state') ?? '');
    return {
      status: 302,
      headers: { location: `${asked.get('redirect_uri')}?${answer.toString()}` },
    };
  }

  async function trade(form: URLSearchParams): Promise<Reply> {
    const name = form.get('code') ?? form.get('refresh_token') ?? '';
    const { email, asked } = grants.get(name) ?? {};
    grants.delete(name);
    const challenge = hash('sha256', form.get('code_verifier') ?? '', 'base64url');
    const isProven =
      !asked ||
      (asked.get('code_challenge') === challenge &&
        asked.get('redirect_uri') === form.get('redirect_uri'));
    if (!email || !isProven) return { status: 400, body: { error: 'invalid_grant' } };

    const now = Math.floor(Date.now() / 1000);
    const claims = { aud: form.get('client_id') ?? '', iat: now, exp: now + state.lifetimeSeconds };
    const tokens = {
      access_token: randomUUID(),
      refresh_token: randomUUID(),
      id_token: await tokenFor(email, claims),
    };
    grants.set(tokens.refresh_token, { email });
    return { body: { token_type: 'Bearer', ...tokens } };
  }

  const env = { PENSTOCK_OIDC_ISSUER: server.url, PENSTOCK_OIDC_AUDIENCE: AUDIENCE };
  return { ...server, state, signing, tokenFor, env };
}

/** What another process needs in order to sign tokens in an issuer's name. */
export interface Signing {
  url: string;
  privateKey: JWK;
}

export function tokenSigner({ url, privateKey }: Signing) {
  return (email: string, claims: JWTPayload = {}, key: CryptoKey | JWK = privateKey) => {
    const exp = Math.floor(Date.now() / 1000) + 3600;
    const usual = { iss: url, aud: AUDIENCE, sub: `sub-${email}`, exp };
    return new SignJWT({ ...usual, email, email_verified: true, ...claims })
      .setProtectedHeader({ alg: 'ES256', kid: 'first' })
      .sign(key);
  };
}
