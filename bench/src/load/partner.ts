import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionService } from '@penstock/api';
import { LOOPBACK } from '@penstock/local-stack';
import { chain, nodes, Tenant } from '@penstock/test-harness';
import { recorded, type Study } from '../cases';
import { Bystander } from './bystander';

const ORDERS = 600;
const PER_SECOND = 5;

/** An ERP that refuses a request if it has taken five in the last second. */
export async function startStrictErp() {
  const taken: { at: number; order: number }[] = [];
  let refused = 0;
  const server = createServer((request, response) => {
    const at = performance.now();
    if (at - (taken.at(-PER_SECOND)?.at ?? -Infinity) < 1000) {
      refused++;
      response.writeHead(429, { 'retry-after': '1' });
    } else taken.push({ at, order: Number(request.url?.slice(1)) });
    response.end();
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const address = server.address();
  assert.ok(address && typeof address === 'object');
  return {
    host: `${LOOPBACK}:${address.port}`,
    taken,
    refused: () => refused,
    close: () => server.close().closeAllConnections(),
  };
}

/** Orders that two runners send to that ERP, through a connection with its rate. */
export function partnerStudy(erp: Awaited<ReturnType<typeof startStrictErp>>): Study {
  return async ({ stack, sink }) => {
    await stack.addRunner();
    const tenant = await Tenant.create(stack);
    const connection = { name: 'erp', baseUrl: `http://${erp.host}`, rate: `${PER_SECOND}/s` };
    await tenant.client(ConnectionService).createConnection({ connection });
    const { id, type } = await tenant.listen(
      chain(nodes.request('/{{order}}', { connection: 'erp' })),
    );

    const bystander = await Bystander.atRunner(stack, sink);
    const since = performance.now();
    const { figures } = await bystander.during(async () => {
      for (let order = 0; order < ORDERS; order++) {
        await tenant.rest('POST /api/events', { type, payload: { order } });
      }
      while (erp.taken.length < ORDERS / 2) await sleep(500);
      await recorded(stack, id, ORDERS);
    });
    return [
      {
        orders: erp.taken.length,
        seconds: Math.round((performance.now() - since) / 1000),
        'answered 429': erp.refused(),
        'most places out of order': Math.max(
          ...erp.taken.map(({ order }, place) => Math.abs(order - place)),
        ),
        ...figures,
      },
    ];
  };
}
