import { join } from 'node:path';
import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import { ROOT } from '../paths';

export const STOCK_PROTO = join(ROOT, 'libs/test-harness/src/fakes/stock.proto');

interface Received {
  request: object;
  metadata: Record<string, grpc.MetadataValue>;
}

type Answer = Partial<Pick<grpc.StatusObject, 'code' | 'details'>>;

interface StockOptions {
  /** `call` counts from 1. An answer with a `code` is a failure. */
  answer?: (received: Received, call: number) => Answer | Promise<Answer>;
  hasReflection?: boolean;
  tls?: { cert: Buffer; key: Buffer };
}

/** A third party's gRPC service, on gRPC's own server for Node. */
export async function startFakeStock({
  answer = () => ({}),
  hasReflection = true,
  tls,
}: StockOptions = {}) {
  const protos = loadSync(STOCK_PROTO, { longs: String, enums: String, keepCase: true });
  const server = new grpc.Server();
  const received: Received[] = [];
  const reserve: grpc.handleUnaryCall<object, object> = ({ request, metadata }, callback) => {
    const call = { request, metadata: metadata.getMap() };
    const trailers = new grpc.Metadata();
    trailers.set('x-warehouse', 'north');
    void Promise.resolve(answer(call, received.push(call))).then((reply) =>
      reply.code ? callback(reply) : callback(null, reply, trailers),
    );
  };
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the proto has this service
  server.addService(protos['shop.v1.Stock'] as grpc.ServiceDefinition, { Reserve: reserve });
  if (hasReflection) new ReflectionService(protos).addToServer(server);
  const credentials = tls
    ? grpc.ServerCredentials.createSsl(null, [{ cert_chain: tls.cert, private_key: tls.key }])
    : grpc.ServerCredentials.createInsecure();
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials);
  const url = tls ? `https://localhost:${port}` : `http://127.0.0.1:${port}`;
  return { url, received, close: () => server.forceShutdown() };
}
