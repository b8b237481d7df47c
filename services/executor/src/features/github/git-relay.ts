import { pipeline } from 'node:stream/promises';
import { ApiError, unavailable, type Connection } from '@penstock/api';
import { StepError } from '@penstock/graph';
import { checked, type HttpRoute, type StreamedCall } from '@penstock/service-kit';
import { isRetryableStatus } from '@penstock/service-kit/egress/statuses';
import { z } from 'zod';
import { askerOf, Catalog } from '../../shared/catalog/catalog';
import { asApiError } from '../../shared/egress/api-errors';
import { findConnection } from '../../shared/egress/connections';
import { RequestSender } from '../../shared/egress/sender';
import { repositoryName } from '../../triggers/webhooks/github/shapes';

/** All that git's protocol over HTTP needs. */
const PASSED_HEADERS = ['accept', 'content-type', 'content-encoding', 'git-protocol', 'user-agent'];
const SERVICES = ['git-upload-pack', 'git-receive-pack'];
const ROOT = '/api/git';

/** GitHub serves git at `github.com` and its API at `api.github.com`. An Enterprise Server has one host. */
export function gitOriginOf({ baseUrl }: Connection): string {
  return new URL(baseUrl).origin.replace('//api.', '//');
}

export function relayPathOf({
  connection,
  repository,
}: {
  connection: string;
  repository: string;
}): string {
  return `${ROOT}/${encodeURIComponent(connection)}/${repository}`;
}

/**
 * Lets a worker's git fetch from GitHub and push to it with a connection's credential. The credential
 * is added here, so that neither the worker nor a command that an agent runs there can learn it.
 */
export function gitRelayRoutes({
  catalog,
  sender,
}: {
  catalog: Catalog;
  sender: RequestSender;
}): HttpRoute[] {
  async function relay(
    method: 'GET' | 'POST',
    end: string,
    { call, params, request, response }: StreamedCall,
  ) {
    const asker = askerOf(call);
    const environment = await catalog.environment(asker);
    const connection = findConnection(environment, params.connection ?? '');
    const repository = checked(repositoryName, `${params.owner}/${params.name}`);
    const url = new URL(`${gitOriginOf(connection)}/${repository}.git/${end}`);
    const headers = PASSED_HEADERS.flatMap((name) => {
      const value = call.header(name);
      return value ? [[name, value]] : [];
    });
    const relayed = {
      method,
      url,
      headers: Object.fromEntries(headers),
      body: method === 'POST' ? request : undefined,
      authorizationOf: (token: string) =>
        `Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`,
    };
    const reply = await sender.relay(
      relayed,
      connection,
      { ...asker, gone: call.signal() },
      environment,
    );

    // Only git's own answers are passed on, since any other could repeat the credential.
    const type = String(reply.headers['content-type']);
    if (reply.statusCode !== 200 || !type.startsWith('application/x-git-')) {
      await reply.body.dump();
      throw new StepError('http', `${url.host} answered ${reply.statusCode} for ${repository}`, {
        retryable: isRetryableStatus(reply.statusCode),
      });
    }
    await pipeline(
      reply.body,
      response.writeHead(200, { 'content-type': type, 'cache-control': 'no-store' }),
    );
  }

  const routeOf = (
    method: 'GET' | 'POST',
    path: string,
    endOf: (call: StreamedCall) => string,
  ): HttpRoute => ({
    method,
    path: `${ROOT}/:connection/:owner/:name/${path}`,
    permission: 'worker:serve',
    stream: (call) => relay(method, endOf(call), call).catch(asRefusal),
  });
  return [
    routeOf(
      'GET',
      'info/refs',
      ({ query }) => `info/refs?service=${checked(z.enum(SERVICES), query.service)}`,
    ),
    ...SERVICES.map((service) => routeOf('POST', service, () => service)),
  ];
}

function asRefusal(error: unknown): never {
  const isNetworkFault = !(error instanceof ApiError) && typeof Object(error).code === 'string';
  if (isNetworkFault) throw unavailable(`GitHub did not answer (${Object(error).code}).`, error);
  return asApiError(error);
}
