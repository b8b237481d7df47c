import type { DescMethodUnary, FileRegistry } from '@bufbuild/protobuf';
import { Code, ConnectError, type Transport } from '@connectrpc/connect';
import { createGrpcTransport } from '@connectrpc/connect-node';
import { SpanKind } from '@opentelemetry/api';
import { readDescriptorSet } from '@penstock/api/descriptors';
import { grpcStatusOf, StepError, type HttpReply } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import {
  childTrace,
  EgressDenied,
  markStatus,
  portOf,
  rpcAttributes,
  serverAttributes,
  type Egress,
  type ServiceContext,
} from '@penstock/service-kit';
import { formatBytes, unknownName } from '@penstock/validation';
import { LRUCache } from 'lru-cache';
import type { Exchange } from '../exchange';
import { messageOf, metadataOf, printReply, readRequest, requireAscii } from './messages';
import { reflect } from './reflection';
import { Sessions } from './sessions';

/** A server that has been deployed anew is asked for its schema again after this long. */
const REFLECTION_KEPT_MS = 60_000;

/** Where the types of a connection's services come from. */
export interface SchemaSource {
  /** It changes with the connection, and no other connection has it. */
  key: string;
  /** Empty if the server's reflection is to be asked. */
  descriptorSet: Uint8Array;
}

interface Call {
  service: string;
  method: string;
  transport: Transport;
  needsBody: boolean;
  options: { headers: Record<string, string>; signal: AbortSignal; timeoutMs: number };
}

/** Calls unary gRPC methods whose types are known only as the graph runs. */
export class GrpcClient {
  private readonly sessions: Sessions;
  private readonly schemas = new LRUCache<string, FileRegistry>({ max: 100 });

  constructor(
    private readonly context: Pick<ServiceContext, 'tracer' | 'propagation' | 'settings'>,
    egress: Egress,
  ) {
    this.sessions = new Sessions(egress);
  }

  /** One call and its reply, as one span. A fault of the network is a reply too, with gRPC's status for it. */
  exchange(source: SchemaSource, timeoutMs: number): Exchange {
    const deadline = performance.now() + timeoutMs;
    return async ({ url, headers: given, body, needsBody }, trace, interrupter) => {
      const [, base = '', service = '', method = ''] =
        /^(.*)\/([^/]+)\/([^/]+)$/.exec(url.href) ?? [];
      const { 'content-type': _, ...metadata } = given;
      requireAscii(metadata);
      const name = `${service}/${method}`;
      const attributes = { ...rpcAttributes('grpc', name), ...serverAttributes(url, portOf(url)) };
      const { tracer, propagation } = this.context;
      const span = tracer.startSpan(name, { kind: SpanKind.CLIENT, attributes }, trace);
      const { baggage, ...position } = propagation.inject(childTrace(span, trace));
      const headers = {
        'user-agent': 'penstock',
        ...(baggage && { baggage }),
        ...metadata,
        ...position,
      };
      const aborter = new AbortController();
      interrupter.listener = (reason) => aborter.abort(reason);
      if (interrupter.reason) aborter.abort(interrupter.reason);
      const options = {
        headers,
        signal: aborter.signal,
        timeoutMs: Math.max(1, Math.floor(deadline - performance.now())),
      };

      let status = 'UNKNOWN';
      try {
        const call = {
          service,
          method,
          transport: this.transportTo(base, url),
          options,
          needsBody,
        };
        const reply = await this.call(source, call, Buffer.from(body ?? '{}').toString()).catch(
          asReply,
        );
        status = grpcStatusOf(reply);
        if (status === 'DEADLINE_EXCEEDED') this.sessions.retire(url);
        return reply;
      } finally {
        markStatus(span, status, status !== 'OK');
        span.end();
      }
    };
  }

  close(): void {
    this.sessions.close();
  }

  private transportTo(baseUrl: string, url: URL): Transport {
    return createGrpcTransport({
      baseUrl,
      readMaxBytes: this.context.settings.limits.maxPayloadBytes,
      sessionManager: {
        authority: url.origin,
        request: (method, path, headers) =>
          this.sessions.request(url, {
            ...headers,
            // Google's front ends do not know Connect's "application/grpc+proto", which means the same.
            'content-type': 'application/grpc',
            ':method': method,
            ':path': path,
          }),
        notifyResponseByteRead() {},
      },
    });
  }

  private async call(source: SchemaSource, call: Call, json: string): Promise<HttpReply> {
    const { signal, timeoutMs, headers } = call.options;
    const { registry, method, request } = await this.prepare(source, call, json);
    const { message, header, trailer } = await call.transport.unary(
      method,
      signal,
      timeoutMs,
      headers,
      request,
    );

    const { maxPayloadBytes, maxDepth } = this.context.settings.limits;
    try {
      const text = printReply(method.output, message, registry);
      if (text.length > maxPayloadBytes) {
        throw new Error(`it is larger than the limit of ${formatBytes(maxPayloadBytes)}`);
      }
      return {
        status: 0,
        headers: metadataOf(header, trailer),
        body: parseJson(text, { maxDepth }),
      };
    } catch (error) {
      // The call has succeeded, and nothing reads what it gave.
      if (!call.needsBody) return { status: 0, headers: metadataOf(header, trailer), body: null };
      throw new StepError(
        'grpc',
        `The reply of ${call.service}/${call.method} cannot be read: ${messageOf(error)}`,
      );
    }
  }

  /** A request that does not fit a schema in memory may fit the one that the server has now. */
  private async prepare(
    { key: connection, descriptorSet }: SchemaSource,
    call: Call,
    json: string,
  ) {
    const isReflected = descriptorSet.length === 0;
    const key = isReflected ? `${connection} ${call.service}` : connection;
    const prepareWith = (registry: FileRegistry) => {
      const method = methodIn(registry, call);
      return { registry, method, request: readRequest(method.input, json, registry) };
    };
    const known = this.schemas.get(key);
    try {
      if (known) return prepareWith(known);
    } catch (error) {
      if (!isReflected) throw error;
    }
    const registry = isReflected
      ? await reflect(call.transport, call.service, call.options)
      : readDescriptorSet(descriptorSet);
    this.schemas.set(key, registry, { ttl: isReflected ? REFLECTION_KEPT_MS : 0 });
    return prepareWith(registry);
  }
}

function methodIn(registry: FileRegistry, { service, method }: Call): DescMethodUnary {
  const { methods } = registry.getService(service) ?? {};
  const found = methods?.find(({ name }) => name === method);
  if (found?.methodKind === 'unary') return { ...found, methodKind: 'unary' };
  const services = [...registry].flatMap(({ kind, typeName }) =>
    kind === 'service' ? typeName : [],
  );
  const unknown = methods
    ? unknownName(
        'method',
        method,
        methods.map(({ name }) => name),
      )
    : unknownName('service', service, services);
  throw new ConnectError(
    found ? 'The method streams, and only a unary one can be called' : unknown,
    Code.Unimplemented,
  );
}

function asReply(error: unknown): HttpReply {
  const cause = error instanceof ConnectError ? error.cause : error;
  if (cause instanceof StepError || cause instanceof EgressDenied) throw cause;
  if (!(error instanceof ConnectError)) {
    throw new StepError('grpc', `The server's schema cannot be used: ${messageOf(error)}`);
  }
  // Connect has its own codes for a connection that breaks, and gRPC's for that is UNAVAILABLE.
  const isBroken =
    (cause instanceof Error && 'code' in cause) ||
    /^(?:http\/2 stream closed|Premature close|protocol error: missing status)/.test(
      error.rawMessage,
    );
  return {
    status: isBroken ? Code.Unavailable : error.code,
    headers: metadataOf(error.metadata),
    body: error.rawMessage,
  };
}
