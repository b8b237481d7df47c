import { exportJWK, generateKeyPair, SignJWT, type JWTPayload } from 'jose';
import { startFakeServer } from './server';

const AUDIENCE = 'penstock';

/** An OpenID provider on loopback. `env` points a stack at it. */
export async function startFakeIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'first', alg: 'ES256' }];
  const state = { isDown: false };
  const server = await startFakeServer(({ url, headers }) => {
    const issuer = `http://${headers.host}`;
    if (state.isDown) return { status: 503 };
    return { body: url === '/keys' ? { keys } : { issuer, jwks_uri: `${issuer}/keys` } };
  });

  function tokenFor(email: string, claims: JWTPayload = {}, key = privateKey): Promise<string> {
    const exp = Math.floor(Date.now() / 1000) + 3600;
    const usual = { iss: server.url, aud: AUDIENCE, sub: `sub-${email}`, exp };
    return new SignJWT({ ...usual, email, email_verified: true, ...claims })
      .setProtectedHeader({ alg: 'ES256', kid: 'first' })
      .sign(key);
  }

  const env = { PENSTOCK_OIDC_ISSUER: server.url, PENSTOCK_OIDC_AUDIENCE: AUDIENCE };
  return { ...server, state, tokenFor, env };
}
