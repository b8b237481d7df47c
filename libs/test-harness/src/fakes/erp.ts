import { randomUUID } from 'node:crypto';
import { startFakeServer, type Received } from './server';

/**
 * An API behind OAuth2 client credentials (RFC 6749, section 4.4). It echoes the token it is sent.
 */
export async function startFakeErp(client: { id: string; secret: string }, lifetimeS = 3600) {
  const issued: string[] = [];
  const valid = new Set<string>();

  const server = await startFakeServer((request) => {
    if (request.url !== '/oauth/token') {
      const token = request.headers.authorization?.replace('Bearer ', '') ?? '';
      return valid.has(token)
        ? { body: { accepted: token } }
        : { status: 401, body: { refused: token } };
    }

    const form = new URLSearchParams(request.body);
    if (request.method !== 'POST' || form.get('grant_type') !== 'client_credentials') {
      return { status: 400, body: { error: 'unsupported_grant_type' } };
    }
    const [id, secret] = credentialsOf(request, form);
    if (id !== client.id || secret !== client.secret) {
      return { status: 401, body: { error: 'invalid_client' } };
    }
    const token = `token-${randomUUID()}`;
    issued.push(token);
    valid.add(token);
    return { body: { access_token: token, token_type: 'Bearer', expires_in: lifetimeS } };
  });
  return { ...server, issued, revokeTokens: () => valid.clear() };
}

function credentialsOf({ headers }: Received, form: URLSearchParams): (string | null)[] {
  if (!headers.authorization) return [form.get('client_id'), form.get('client_secret')];
  const login = Buffer.from(headers.authorization.replace('Basic ', ''), 'base64').toString();
  return login.split(':').map(decodeURIComponent);
}
