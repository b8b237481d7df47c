import type { DescService } from '@bufbuild/protobuf';
import {
  Code,
  ConnectError,
  createClient,
  type CallOptions,
  type Client,
  type Transport,
} from '@connectrpc/connect';
import { ApiError, unavailable } from '@penstock/api';
import type { Call } from '../auth/call';
import { PEER_HEADER } from '../config/defaults';
import type { ServiceContext } from '../server/service';
import { NO_TRACE, traceHeaders, type Trace } from '../telemetry/trace';
import { createTransport } from './transport';

const FORWARD_TIMEOUT_MS = 15_000;

/**
 * A transport to another service. Its calls fail with an `ApiError`: the one that the service sent
 * or, if it did not answer, UNAVAILABLE.
 */
export function connectTo(peer: string, baseUrl: string, context: ServiceContext): Transport {
  const transport = context.closers.add(
    createTransport({ baseUrl, headers: { [PEER_HEADER]: context.name } }),
  );
  const translate = (thrown: unknown): never => {
    const error = ConnectError.from(thrown);
    throw ApiError.received(error) ?? unavailable(`The ${peer} service did not answer.`, error);
  };
  return {
    unary: (...call) => transport.unary(...call).catch(translate),
    stream: (...call) => transport.stream(...call).catch(translate),
  };
}

/** A client of another service, whose calls are made in this one's own name. */
export function peerOf<Desc extends DescService>(
  context: ServiceContext,
  service: Desc,
  transport: Transport,
) {
  const client = createClient(service, transport);
  return <T>(
    trace: Trace | undefined,
    call: (client: Client<Desc>, options: CallOptions) => Promise<T>,
  ): Promise<T> =>
    call(client, asService(context, { trace, timeoutMs: FORWARD_TIMEOUT_MS })).catch(blameOwnKey);
}

/** A refusal of this service's key must not read as a fault of its caller's. */
export function blameOwnKey(error: unknown): never {
  if (!(error instanceof ApiError && error.code === Code.Unauthenticated)) throw error;
  throw unavailable("Another service refused this one's PENSTOCK_SERVICE_KEY.");
}

export type Peer<Desc extends DescService> = ReturnType<typeof peerOf<Desc>>;

/** Makes a call on a user's behalf, with their credentials, trace and deadline. */
export function forwarding(call: Call): CallOptions {
  return {
    headers: {
      ...traceHeaders(call.trace),
      authorization: call.header('authorization') ?? '',
      'penstock-organization': call.header('penstock-organization') ?? '',
    },
    signal: call.signal(),
    timeoutMs: Math.max(1, Math.min(call.timeoutMs() ?? Infinity, FORWARD_TIMEOUT_MS)),
  };
}

/** Makes a call in the service's own name. */
export function asService(
  { settings }: ServiceContext,
  options: { trace?: Trace; timeoutMs: number; signal?: AbortSignal },
): CallOptions {
  const { trace = NO_TRACE, ...rest } = options;
  const headers = { ...traceHeaders(trace), authorization: `Bearer ${settings.serviceKey}` };
  return { headers, ...rest };
}
