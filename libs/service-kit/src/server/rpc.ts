import type { DescMethod, DescService } from '@bufbuild/protobuf';
import type { ConnectRouter, Interceptor, ServiceImpl } from '@connectrpc/connect';
import { accessOf, ApiError, type FieldViolation } from '@penstock/api';
import { CALL } from '../auth/call';
import type { Edge, Endpoint } from './edge';

export interface RpcService {
  desc: DescService;
  register(router: ConnectRouter, edge: Edge): void;
}

/** Offers a service's handlers. None is reached except through the access that its proto declares. */
export function rpcService<Desc extends DescService>(
  desc: Desc,
  handlers: ServiceImpl<Desc>,
  options: { readMaxBytes?: number } = {},
): RpcService {
  return {
    desc,
    register(router, edge) {
      router.service(desc, handlers, { ...options, interceptors: [guarding(desc, edge)] });
    },
  };
}

function endpointOf(method: DescMethod): Endpoint {
  const { typeName } = method.parent;
  return {
    name: `${typeName}/${method.name}`,
    access: accessOf(method),
    attributes: { 'rpc.system': 'connect_rpc', 'rpc.service': typeName, 'rpc.method': method.name },
  };
}

function guarding(desc: DescService, edge: Edge): Interceptor {
  const endpoints = new Map(desc.methods.map((method) => [method.name, endpointOf(method)]));
  return (next) => async (request) => {
    const endpoint = endpoints.get(request.method.name) ?? endpointOf(request.method);
    const header = (name: string) => request.header.get(name) ?? undefined;
    const deadline = deadlineOf(header);
    const incoming = {
      header,
      signal: () => request.signal,
      timeoutMs: () => (deadline === undefined ? undefined : deadline - Date.now()),
    };
    try {
      return await edge.serve(endpoint, incoming, (call) => {
        request.contextValues.set(CALL, call);
        return next(request);
      });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const inTrailers = header('content-type')?.startsWith('application/grpc');
      throw error.toConnectError(inTrailers ? fittingTrailers(error.violations) : error.violations);
    }
  };
}

const MS_PER_GRPC_UNIT: Record<string, number> = {
  H: 3_600_000,
  M: 60_000,
  S: 1000,
  m: 1,
  u: 1e-3,
  n: 1e-6,
};

/** Connect has checked these headers, but does not show the deadline to an interceptor. */
function deadlineOf(header: (name: string) => string | undefined): number | undefined {
  const connect = header('connect-timeout-ms');
  if (connect) return Date.now() + Number(connect);
  const grpc = header('grpc-timeout');
  if (!grpc) return undefined;
  return Date.now() + Number(grpc.slice(0, -1)) * (MS_PER_GRPC_UNIT[grpc.slice(-1)] ?? 1);
}

/** gRPC sends an error's details in trailers, of which many clients take only 8 KiB. */
const VIOLATION_BYTES_IN_TRAILERS = 3500;

function fittingTrailers(violations: FieldViolation[]): FieldViolation[] {
  let bytes = 0;
  return violations.filter(({ path, message }) => {
    bytes += Buffer.byteLength(path + message);
    return bytes <= VIOLATION_BYTES_IN_TRAILERS;
  });
}
