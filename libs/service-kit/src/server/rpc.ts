import type {
  DescMessage,
  DescMethodServerStreaming,
  DescMethodUnary,
  DescService,
  MessageInitShape,
  MessageShape,
} from '@bufbuild/protobuf';
import type { ConnectError, ConnectRouter, HandlerContext } from '@connectrpc/connect';
import { codeToString } from '@connectrpc/connect/protocol-connect';
import { accessOf, type ApiError } from '@penstock/api';
import { asMemberCall, type Call, type MemberCall } from '../auth/call';
import { encode } from '../encoding/encode';
import { rpcAttributes } from '../telemetry/conventions';
import type { CallConvention, Edge, Endpoint, Incoming } from './edge';
import { retryHeaders } from './replies';

type Handler<Input extends DescMessage, Output extends DescMessage, AnyCall> = (
  request: MessageShape<Input>,
  call: AnyCall,
) => MessageInitShape<Output> | Promise<MessageInitShape<Output>>;

type StreamHandler<Input extends DescMessage, Output extends DescMessage, AnyCall> = (
  request: MessageShape<Input>,
  call: AnyCall,
) => AsyncIterable<MessageInitShape<Output>>;

type Handlers<Desc extends DescService, AnyCall> = {
  [Name in keyof Desc['method']]: Desc['method'][Name] extends DescMethodUnary<
    infer Input,
    infer Output
  >
    ? Handler<Input, Output, AnyCall>
    : Desc['method'][Name] extends DescMethodServerStreaming<infer Input, infer Output>
      ? StreamHandler<Input, Output, AnyCall>
      : never;
};

export interface RpcMethod {
  desc: DescMethodUnary;
  endpoint: Endpoint;
  handle: Handler<DescMessage, DescMessage, Call>;
}

export interface StreamMethod {
  desc: DescMethodServerStreaming;
  endpoint: Endpoint;
  handle: StreamHandler<DescMessage, DescMessage, Call>;
}

export interface RpcService {
  desc: DescService;
  methods: RpcMethod[];
  streams: StreamMethod[];
  /** In place of the limit that users' requests have. */
  maxRequestBytes?: number;
  /** It only passes calls on, so where their own service is in this process, that answers. */
  isRelay?: boolean;
}

/**
 * Offers a service's handlers. None is reached except through the access that its proto declares.
 */
export function rpcService<Desc extends DescService>(
  desc: Desc,
  handlers: Handlers<Desc, Call>,
): RpcService {
  return bind(desc, handlers, (call) => call);
}

/** For a service whose every RPC declares a permission and nothing else. */
export function memberService<Desc extends DescService>(
  desc: Desc,
  handlers: Handlers<Desc, MemberCall>,
): RpcService {
  return bind(desc, handlers, asMemberCall);
}

function bind(desc: DescService, handlers: object, narrow: (call: Call) => Call): RpcService {
  const { typeName } = desc;
  const service: RpcService = { desc, methods: [], streams: [] };
  for (const method of desc.methods) {
    const handler = Reflect.get(handlers, method.localName);
    const name = `${typeName}/${method.name}`;
    const bound = {
      endpoint: { name, access: accessOf(method), conventionOf: rpcConventions(name) },
      handle: (request: unknown, call: Call) => handler(request, narrow(call)),
    };
    if (method.methodKind === 'server_streaming') {
      service.streams.push({ ...bound, desc: { ...method, methodKind: 'server_streaming' } });
    } else service.methods.push({ ...bound, desc: { ...method, methodKind: 'unary' } });
  }
  return service;
}

function rpcConventions(method: string): Endpoint['conventionOf'] {
  const grpc: CallConvention = {
    attributes: rpcAttributes('grpc', method),
    statusOf: (error) => error?.toDocument().code ?? 'OK',
  };
  const connect: CallConvention = {
    attributes: rpcAttributes('connectrpc', method),
    statusOf: (error) => (error ? codeToString(error.code) : 'OK'),
  };
  return ({ header }) => (header('content-type')?.startsWith('application/grpc') ? grpc : connect);
}

/** Lets Connect serve a method, in every protocol and encoding that it knows. */
export function registerMethod(router: ConnectRouter, method: RpcMethod, edge: Edge) {
  router.rpc(method.desc, (request, context) =>
    edge
      .serve(method.endpoint, incomingIn(context), async (call, ticket) => {
        // Connect has read the body already, so it cannot wait unread.
        await ticket.start(encode(method.desc.input, request).length);
        return method.handle(request, call);
      })
      .catch((error: ApiError) => refuse(error, context)),
  );
}

/** The call's span covers its admission. None is held open for as long as a stream lasts. */
export function registerStream(router: ConnectRouter, method: StreamMethod, edge: Edge) {
  router.rpc(method.desc, async function* (request, context) {
    const { endpoint } = method;
    const call = await edge
      .serve(endpoint, incomingIn(context), async (admitted, ticket) => {
        await ticket.start(0);
        return admitted;
      })
      .catch((error: ApiError) => refuse(error, context));
    try {
      yield* method.handle(request, call);
    } catch (error) {
      refuse(edge.translate(error, endpoint, call, call.trace), context);
    }
  });
}

function incomingIn(context: HandlerContext): Incoming {
  return {
    header: (name) => context.requestHeader.get(name) ?? undefined,
    signal: () => context.signal,
    timeoutMs: () => context.timeoutMs(),
    isAbandoned: () => context.signal.aborted,
    afterReply: (step) => step(),
  };
}

function refuse(error: ApiError, context: HandlerContext): never {
  for (const header of Object.entries(retryHeaders(error))) context.responseHeader.set(...header);
  throw context.protocolName === 'grpc' ? forTrailers(error) : error.toConnectError();
}

const VIOLATION_BYTES_IN_TRAILERS = 3000;

/** gRPC sends an error in trailers, of which many clients take only 8 KiB. */
export function forTrailers(error: ApiError): ConnectError {
  let bytes = 0;
  const fitting = error.violations.filter(({ path, message }) => {
    bytes += Buffer.byteLength(path + message);
    return bytes <= VIOLATION_BYTES_IN_TRAILERS;
  });
  return error.toConnectError(fitting);
}
