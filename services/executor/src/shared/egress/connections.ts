import type { Connection, ConnectionAuth } from '@penstock/api';
import { headerValueFault, StepError, type HttpRequest } from '@penstock/graph';
import type { Environment } from '../catalog/catalog';

export function findConnection(environment: Environment, name: string): Connection {
  const connection = environment.connections.find((each) => each.name === name);
  if (!connection) throw new StepError('missing_value', `There is no connection "${name}"`);
  return connection;
}

/**
 * A request's whole URL. With a connection it lies below the base, where the credentials belong.
 */
export function resolveUrl(request: HttpRequest, connection: Connection | undefined): URL {
  const base = connection && new URL(connection.baseUrl).href.replace(/\/+$/, '');
  const url = base === undefined ? URL.parse(request.url) : resolveBelow(base, request);
  if (!url) throw new StepError('invalid_value', 'The filled-in URL is not valid');
  if (base !== undefined && !`${url.origin}${url.pathname}/`.startsWith(`${base}/`)) {
    const message = `The URL lies outside ${base}, the base of the connection "${connection?.name}"`;
    throw new StepError('egress_denied', message);
  }
  return url;
}

/** A path that the graph spells out is added to the base. A link is read as a browser reads it. */
function resolveBelow(base: string, { url, isLink }: HttpRequest): URL | null {
  if (isLink) return URL.parse(url, url.startsWith('?') ? base : `${base}/`);
  return URL.parse(/^https?:\/\//i.test(url) ? url : base + url.replace(/^(?![/?]|$)/, '/'));
}

/** The header that carries a credential: the secret itself or the token that it was traded for. */
export function authHeader(
  { scheme, secret }: ConnectionAuth,
  credential: string,
): [string, string] {
  if (scheme.case === 'basic') {
    const login = Buffer.from(`${scheme.value.username}:${credential}`).toString('base64');
    return ['authorization', `Basic ${login}`];
  }
  const fault = headerValueFault(credential);
  if (fault) {
    throw new StepError('invalid_value', `A header ${fault}, but the secret ${secret} does`);
  }
  if (scheme.case === 'header') return [scheme.value.name.toLowerCase(), credential];
  return ['authorization', `Bearer ${credential}`];
}
