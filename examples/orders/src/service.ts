import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { Outbox, Penstock } from 'penstock/client';
import { Pool } from 'pg';
import { CREATE_ORDERS, placeOrder, Rejection, type Draft, type PlacedOrder } from './orders';
import { startTracing } from './tracing';

// oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the loader cannot know the proto
const ORDERS = loadSync('examples/orders/orders.proto', { defaults: true })[
  'shop.v1.Orders'
] as grpc.ServiceDefinition;

export interface Settings {
  databaseUrl: string;
  penstockUrl: string;
  /** A key with the role `caller`. */
  apiKey: string;
}

/** The orders service, on a free port of loopback. */
export async function startOrdersService({ databaseUrl, penstockUrl, apiKey }: Settings) {
  const tracing = startTracing('orders');
  const pool = new Pool({ connectionString: databaseUrl });
  await pool.query(CREATE_ORDERS);
  const penstock = new Penstock({ url: penstockUrl, apiKey });
  const outbox = new Outbox({ pool, penstock });
  await outbox.start();

  const handle: grpc.handleUnaryCall<Draft, PlacedOrder> = ({ request, metadata }, answer) => {
    const parent = metadata.get('traceparent')[0]?.toString();
    tracing
      .within('PlaceOrder', parent, (traceparent) =>
        placeOrder({ pool, penstock, outbox }, request, traceparent),
      )
      .then(
        (placed) => answer(null, placed),
        (error: Error) => {
          // INVALID_ARGUMENT is gRPC's 422. Without a verdict, nothing is saved either.
          const code =
            error instanceof Rejection ? grpc.status.INVALID_ARGUMENT : grpc.status.UNAVAILABLE;
          answer({ code, details: error.message });
        },
      );
  };
  const server = new grpc.Server();
  server.addService(ORDERS, { placeOrder: handle });
  const bind = promisify(server.bindAsync.bind(server));
  const port = await bind('127.0.0.1:0', grpc.ServerCredentials.createInsecure());

  return {
    address: `127.0.0.1:${port}`,
    async close() {
      await promisify(server.tryShutdown.bind(server))();
      await outbox.close();
      await pool.end();
      await tracing.close();
    },
  };
}

/** A stock gRPC client of that service. */
export function ordersClient(address: string) {
  const Client = grpc.makeClientConstructor(ORDERS, 'Orders');
  const client = new Client(address, grpc.credentials.createInsecure());
  const place = (draft: Draft) =>
    new Promise<PlacedOrder>((resolve, reject) => {
      client.PlaceOrder?.(draft, (error: Error | null, placed: PlacedOrder) =>
        error ? reject(error) : resolve(placed),
      );
    });
  return { place, close: () => client.close() };
}
