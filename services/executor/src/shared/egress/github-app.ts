import { createPrivateKey } from 'node:crypto';
import type { GitHubAppAuth } from '@penstock/api';
import { StepError } from '@penstock/graph';
import type { Outgoing } from './exchange';

/** GitHub refuses a proof that it takes to be from the future, or that lasts over ten minutes. */
const CLOCK_DRIFT_S = 60;
const LIFETIME_S = 480;

/** Asks for a token of an app's installation, with a proof that is signed by the app's private key. */
export async function installationTokenRequest(
  { appId }: GitHubAppAuth,
  privateKey: string,
  url: URL,
  nowMs: number,
): Promise<Outgoing> {
  const { SignJWT } = await import('jose');
  const now = Math.floor(nowMs / 1000);
  const claims = { iss: appId, iat: now - CLOCK_DRIFT_S, exp: now + LIFETIME_S };
  let proof;
  try {
    proof = await new SignJWT(claims)
      .setProtectedHeader({ alg: 'RS256' })
      .sign(createPrivateKey(privateKey));
  } catch {
    const message = "The connection's secret is not the .pem file of a GitHub App's private key";
    throw new StepError('invalid_value', message);
  }
  const headers = { accept: 'application/vnd.github+json', authorization: `Bearer ${proof}` };
  return { method: 'POST', url, headers, body: undefined, needsBody: true };
}
