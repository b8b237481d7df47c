import { z } from 'zod';
import type { Channel } from '../channels/store';
import { Fault } from './fault';
import type { Line } from './provider';

const answerSchema = z.object({
  access_token: z.string().optional(),
  expires_in: z.unknown().optional(),
  error: z.string().default('no access_token'),
});

/** The token with which a mail channel signs in, other than one that its server has just `refused`. */
export function mailToken(
  { channel, wire }: Line,
  { tokenUrl, clientId, scope }: NonNullable<Channel['oauth']>,
  refused?: string,
): Promise<string> {
  const { organizationId, secret, refreshToken } = channel;
  const form = new URLSearchParams({
    grant_type: refreshToken ? 'refresh_token' : 'client_credentials',
    client_id: clientId,
    client_secret: secret,
    ...(refreshToken && { refresh_token: refreshToken }),
    ...(scope && { scope }),
  });
  const request = {
    headers: { accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded' },
    body: form.toString(),
  };
  async function fetchToken() {
    const reply = await wire.post(organizationId, tokenUrl, request);
    const { data: answer } = answerSchema.safeParse(await reply.json().catch(() => {}));
    if (reply.ok && answer?.access_token) {
      return { token: answer.access_token, lifetimeS: answer.expires_in };
    }
    const cause = answer?.error ?? 'no JSON';
    throw Fault.ofStatus(reply.status, `The token endpoint answered ${reply.status} (${cause})`);
  }
  return wire.tokens.get([organizationId, tokenUrl, request.body], () => fetchToken(), refused);
}
