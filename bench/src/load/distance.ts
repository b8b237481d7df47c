import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK, reservePort } from '@penstock/local-stack';
import { chain, nodes, Tenant } from '@penstock/test-harness';
import { recorded, type Study } from '../cases';
import { closedLoop, startAndWait, startWaiting } from '../closed-loop';
import { definitionFor } from '../durable';
import { ORDER } from '../targets';
import { urlOf } from './bystander';

/** Durable runs on a runner that is some way from Postgres. It ends the stack's own runner. */
export const distanceStudy: Study = async ({ stack, send, sink }) => {
  const link = await startLink(new URL(stack.dev.databaseUrl));
  await stack.kill(['runner']);
  // A killed process holds its ports for a moment.
  await sleep(500);
  const endpointPort = Number(new URL(stack.dev.restate.endpointUrl).port);
  const port = Number(new URL(urlOf(stack, 'runner')).port);
  const env = { PENSTOCK_DATABASE_URL: link.url };
  const { url } = await stack.addRunner({ port, endpointPort, env });
  const tenant = await Tenant.create(stack);
  const server = { url, apiKey: tenant.apiKey };
  const headers = { authorization: `Bearer ${tenant.apiKey}`, 'content-type': 'application/json' };

  async function underOneKey(definition: unknown, runs: number) {
    const concurrency = { keyFrom: 'order.id', limit: 1 };
    const { id, key } = await tenant.save(definition, { concurrency });
    const body = JSON.stringify({ pipeline: key, inputJson: ORDER });
    const target = { url: `${url}/penstock.executor.v1.DurableRunService/StartRun`, headers, body };
    await send(target, 16, runs);
    await recorded(stack, id, runs);
    const [span] = await stack.sql<{ seconds: number }>(
      `select extract(epoch from max(finished_at) - min(finished_at))::float8 as seconds
       from executor.runs where pipeline_id = $1`,
      [id],
    );
    return Number(((runs - 1) / (span?.seconds ?? NaN)).toFixed(1));
  }

  async function alone(definition: unknown, start: typeof startAndWait) {
    const { key } = await tenant.save(definition);
    const { p50Ms } = await closedLoop(server, 1, 31, (post) => start(post, key, ORDER));
    return Number(p50Ms.toFixed(1));
  }

  const [one, three] = [chain(nodes.post(sink.url)), definitionFor(sink.url)];
  await underOneKey(three, 320);
  const rows = [];
  for (const delayMs of [0, 2, 10]) {
    link.delayMs = delayMs;
    const runs = delayMs === 10 ? 32 : 96;
    rows.push({
      'ms each way': delayMs,
      'one key, 1 request: a second': await underOneKey(one, runs),
      'one key, 3 requests: a second': await underOneKey(three, runs),
      'one run, 1 request: ms': await alone(one, startAndWait),
      'one run, 3 requests: ms': await alone(three, startAndWait),
      'the same in one call': await alone(three, startWaiting),
    });
  }
  link.close();
  return rows;
};

/** A proxy that holds what passes, in each direction, for as long as its `delayMs` says. */
async function startLink(target: URL) {
  const sockets = new Set<net.Socket>();
  const server = net.createServer({ noDelay: true }, (near) => {
    const far = net.connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on('data', (chunk) => {
        if (link.delayMs === 0) to.write(chunk);
        else setTimeout(() => to.write(chunk), link.delayMs);
      });
      from.on('error', () => {}).on('close', () => to.destroy());
    }
  });
  const url = new URL(target);
  url.port = String(await reservePort());
  await once(server.listen(Number(url.port), LOOPBACK), 'listening');
  const link = {
    url: url.href,
    delayMs: 0,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  return link;
}
