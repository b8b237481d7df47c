import { Code } from '@connectrpc/connect';
import { connectNodeAdapter } from '@connectrpc/connect-node';
import { ApiError, invalidField } from '@penstock/api';
import type { Limits } from '@penstock/graph';
import FindMyWay from 'find-my-way';
import type { Logger } from '../telemetry/log';
import type { Metrics } from '../telemetry/metrics';
import type { Edge } from './edge';
import type { Readiness } from './health';
import type { NodeRequest, NodeResponse } from './listener';
import { registerReflection } from './reflection';
import { routeHandler, sendError, sendText, type RouteHandler } from './rest';
import type { Service } from './service';

export interface RouterOptions {
  served: { service: Service; edge: Edge }[];
  readiness: Readiness;
  metrics: Metrics;
  limits: Limits;
  log: Logger;
}

const RPC_PATH = /^\/(?:penstock|grpc)\./;

const TEXT = 'text/plain; charset=utf-8';

/** Loopback and cluster links are fast, so only large replies are worth compressing. */
const COMPRESS_FROM_BYTES = 64 * 1024;

/** Sends each request to its RPC, REST route or probe. */
export function createRouter(options: RouterOptions) {
  const { served, readiness, limits, log } = options;
  const handleHttp = createHttpRouter(options);
  const handleRpc = connectNodeAdapter({
    // JSON text inside a JSON message can double in length. The payload's own limit is exact.
    readMaxBytes: 2 * limits.maxPayloadBytes + 64 * 1024,
    compressMinBytes: COMPRESS_FROM_BYTES,
    // A misspelt "requirePipeline" must not pass unnoticed.
    jsonOptions: { ignoreUnknownFields: false },
    routes(router) {
      readiness.register(router);
      registerReflection(router);
      for (const { service, edge } of served) {
        for (const rpc of service.rpcs) rpc.register(router, edge);
      }
    },
  });

  return (request: NodeRequest, response: NodeResponse): void => {
    if (!RPC_PATH.test(request.url ?? '')) return handleHttp(request, response);
    try {
      handleRpc(request, response);
    } catch (error) {
      // Connect throws on a request that it cannot make a URL or headers of.
      log.debug({ err: error }, 'Refused a malformed request');
      sendError(response, invalidField('', 'The request has a malformed host or header.'));
    }
  };
}

function createHttpRouter({ served, readiness, metrics, limits, log }: RouterOptions) {
  const router = FindMyWay({ ignoreTrailingSlash: true, maxParamLength: 4096 });
  // The router only finds a route. Its handler, kept in the route's store, is called below.
  const add = (method: FindMyWay.HTTPMethod, path: string, handler: RouteHandler) =>
    router.on(method, path, () => {}, { handler });

  add('GET', '/healthz', (_, response) => sendText(response, 200, TEXT, 'ok\n'));
  add('GET', '/readyz', async (_, response) => {
    const obstacles = await readiness.obstacles();
    if (obstacles.length === 0) sendText(response, 200, TEXT, 'ok\n');
    else sendText(response, 503, TEXT, `${obstacles.join('\n')}\n`);
  });
  add('GET', '/metrics', async (_, response) => {
    sendText(response, 200, metrics.registry.contentType, await metrics.registry.metrics());
  });
  for (const { service, edge } of served) {
    for (const route of service.routes ?? []) {
      add(route.method, route.path, routeHandler(route, edge, limits.maxPayloadBytes));
    }
  }

  return (request: NodeRequest, response: NodeResponse): void => {
    const { method, url = '/' } = request;
    const known = (['GET', 'POST', 'PATCH', 'DELETE'] as const).find((each) => each === method);
    const match = known && router.find(known, url);
    if (!match) {
      const message = `There is no route ${method} ${url.replace(/\?.*/s, '')}.`;
      sendError(response, new ApiError(Code.NotFound, message));
      return;
    }
    const { handler }: { handler: RouteHandler } = match.store;
    handler(request, response, { params: match.params, query: match.searchParams })?.catch(
      (error: unknown) => {
        log.error({ err: error }, 'Could not answer a request');
        response.destroy();
      },
    );
  };
}
