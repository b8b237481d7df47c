import { Code } from '@connectrpc/connect';
import { connectNodeAdapter } from '@connectrpc/connect-node';
import { ApiError, invalidField } from '@penstock/api';
import type { Limits } from '@penstock/validation';
import FindMyWay from 'find-my-way';
import { payloadTooLarge } from '../requests/payloads';
import type { Logger } from '../telemetry/log';
import type { Metrics } from '../telemetry/metrics';
import type { Edge } from './edge';
import type { Readiness } from './health';
import type { NodeRequest, NodeResponse } from './listener';
import { registerReflection } from './reflection';
import { sendBody, sendError } from './replies';
import { routeHandler, type RouteHandler } from './rest';
import { registerMethod, registerStream, type RpcMethod, type StreamMethod } from './rpc';
import type { Service } from './service';
import { serveStream } from './streams';
import { JSON_OPTIONS, serveUnary, type Target } from './unary';

export interface RouterOptions {
  served: { name: string; service: Service; edge: Edge }[];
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
  const handleHttp = createHttpRouter(options);
  const handleRpc = createRpcRouter(options);
  return (request: NodeRequest, response: NodeResponse): void => {
    const handle = RPC_PATH.test(request.url ?? '') ? handleRpc : handleHttp;
    handle(request, response)?.catch((error: unknown) => {
      options.log.error({ err: error }, 'Could not answer a request');
      response.destroy();
    });
  };
}

function createRpcRouter({ served, readiness, limits }: RouterOptions) {
  // JSON text inside a JSON message can double in length. Each payload's own limit is exact.
  const usualMaxBytes = 2 * limits.maxPayloadBytes + 64 * 1024;
  const tooLarge = () => payloadTooLarge('The request', limits.maxPayloadBytes);
  const targets = new Map<string | undefined, Target<RpcMethod>>();
  const streamTargets = new Map<string | undefined, Target<StreamMethod>>();
  for (const { service, edge } of served) {
    for (const rpc of service.rpcs) {
      const { methods, streams, maxRequestBytes: maxBytes = usualMaxBytes, isRelay } = rpc;
      for (const method of streams) {
        streamTargets.set(`/${method.endpoint.name}`, { method, edge, maxBytes, tooLarge });
      }
      for (const method of methods) {
        const path = `/${method.endpoint.name}`;
        if (!isRelay || !targets.has(path)) targets.set(path, { method, edge, maxBytes, tooLarge });
      }
    }
  }

  const adapter = connectNodeAdapter({
    readMaxBytes: usualMaxBytes,
    compressMinBytes: COMPRESS_FROM_BYTES,
    jsonOptions: JSON_OPTIONS,
    routes(router) {
      readiness.register(router);
      registerReflection(router);
      for (const { method, edge } of targets.values()) registerMethod(router, method, edge);
      for (const { method, edge } of streamTargets.values()) registerStream(router, method, edge);
    },
  });

  return (request: NodeRequest, response: NodeResponse): Promise<void> | undefined => {
    const target = targets.get(request.url);
    const stream = target ? undefined : streamTargets.get(request.url);
    const serving = stream
      ? serveStream(stream, request, response)
      : target && serveUnary(target, request, response);
    try {
      if (!serving) adapter(request, response);
    } catch {
      // Connect throws on a request that it cannot make a URL or headers of.
      sendError(response, invalidField('', 'The request has a malformed host or header.'));
    }
    return serving;
  };
}

function createHttpRouter({ served, readiness, metrics, limits }: RouterOptions) {
  const router = FindMyWay({ ignoreTrailingSlash: true, maxParamLength: 4096 });
  // The router only finds a route. Its handler, kept in the route's store, is called below.
  const add = (method: FindMyWay.HTTPMethod, path: string, handler: RouteHandler) =>
    router.on(method, path, () => {}, { handler });

  add('GET', '/healthz', (_, response) => sendBody(response, 200, TEXT, 'ok\n'));
  add('GET', '/readyz', async (_, response) => {
    const obstacles = await readiness.obstacles();
    if (obstacles.length === 0) sendBody(response, 200, TEXT, 'ok\n');
    else sendBody(response, 503, TEXT, `${obstacles.join('\n')}\n`);
  });
  add('GET', '/metrics', async (_, response) => {
    const isReady = (await readiness.obstacles()).length === 0;
    for (const { name } of served) metrics.ready.set({ service: name }, Number(isReady));
    sendBody(response, 200, metrics.registry.contentType, await metrics.registry.metrics());
  });
  for (const { service, edge } of served) {
    for (const route of service.routes ?? []) {
      add(route.method, route.path, routeHandler(route, edge, limits.maxPayloadBytes));
    }
  }

  return (request: NodeRequest, response: NodeResponse): Promise<void> | void => {
    const { url = '/' } = request;
    const method = request.method === 'HEAD' ? 'GET' : request.method;
    const known = (['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] as const).find(
      (each) => each === method,
    );
    const match = known && router.find(known, url);
    if (!match) {
      const message = `There is no route ${method} ${url.replace(/\?.*/s, '')}.`;
      return sendError(response, new ApiError(Code.NotFound, message));
    }
    const { handler }: { handler: RouteHandler } = match.store;
    return handler(request, response, { params: match.params, query: match.searchParams });
  };
}
