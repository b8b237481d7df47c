import type {
  DescMessage,
  DescMethodUnary,
  DescService,
  MessageInitShape,
  MessageShape,
} from '@bufbuild/protobuf';
import type { ConnectError, ConnectRouter } from '@connectrpc/connect';
import { accessOf, ApiError } from '@penstock/api';
import { asMemberCall, type Call, type MemberCall } from '../auth/call';
import type { Edge, Endpoint } from './edge';

type Handler<Input extends DescMessage, Output extends DescMessage, AnyCall> = (
  request: MessageShape<Input>,
  call: AnyCall,
) => MessageInitShape<Output> | Promise<MessageInitShape<Output>>;

type Handlers<Desc extends DescService, AnyCall> = {
  [Name in keyof Desc['method']]: Desc['method'][Name] extends DescMethodUnary<
    infer Input,
    infer Output
  >
    ? Handler<Input, Output, AnyCall>
    : never;
};

export interface RpcMethod {
  desc: DescMethodUnary;
  endpoint: Endpoint;
  handle: Handler<DescMessage, DescMessage, Call>;
}

export interface RpcService {
  desc: DescService;
  methods: RpcMethod[];
  /** In place of the limit that users' requests have. */
  maxRequestBytes?: number;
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
  const methods = desc.methods.map((method): RpcMethod => {
    const handle: RpcMethod['handle'] = Reflect.get(handlers, method.localName);
    return {
      desc: { ...method, methodKind: 'unary' },
      endpoint: {
        name: `${typeName}/${method.name}`,
        access: accessOf(method),
        attributes: { 'rpc.system': 'grpc', 'rpc.service': typeName, 'rpc.method': method.name },
      },
      handle: (request, call) => handle(request, narrow(call)),
    };
  });
  return { desc, methods };
}

/** Lets Connect serve a method, in every protocol and encoding that it knows. */
export function registerMethod(router: ConnectRouter, method: RpcMethod, edge: Edge) {
  router.rpc(method.desc, async (request, context) => {
    const incoming = {
      header: (name: string) => context.requestHeader.get(name) ?? undefined,
      signal: () => context.signal,
      timeoutMs: () => context.timeoutMs(),
    };
    try {
      return await edge.serve(method.endpoint, incoming, async (call) =>
        method.handle(request, call),
      );
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      throw context.protocolName === 'grpc' ? forTrailers(error) : error.toConnectError();
    }
  });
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
