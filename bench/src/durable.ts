import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { DurableRunService } from '@penstock/api';
import { LOOPBACK, reservePort } from '@penstock/local-stack';
import { chain, nodes, Tenant, type Stack } from '@penstock/test-harness';
import { recorded, type Case, type Workload } from './cases';
import { closedLoop, startAndWait } from './closed-loop';
import type { SendLoad } from './h2load';
import { ORDER } from './targets';

export const REQUESTS_PER_RUN = 3;
/** The call, the run, 10 steps, 3 requests and the run's end. Each of its events adds one more. */
const SPANS_PER_RUN = 16;

/** Answers each request, and counts them. It shares the cores, so it does as little as it can. */
export async function startSink() {
  let requests = 0;
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    request.resume().on('end', () => {
      requests++;
      response.setHeader('content-type', 'application/json');
      response.end('{"ok":true,"ref":"ERP-000123"}');
    });
  });
  const port = await reservePort();
  await once(server.listen(port, LOOPBACK), 'listening');
  const host = `${LOOPBACK}:${port}`;
  return {
    host,
    url: `http://${host}`,
    requests: () => requests,
    close: () => server.close().closeAllConnections(),
  };
}

/** Ten nodes. Every third posts the order, and the others each work out its subtotal. One that `waits` has an eleventh. */
export function definitionFor(url: string, { waits = false } = {}) {
  const amounts = [0, 1, 2, 3, 4].map((line) => ({
    op: 'multiply',
    args: ['quantity', 'unitPrice'].map((name) => ({ from: `order.items.${line}.${name}` })),
  }));
  const line = Array.from({ length: 10 }, (_, step) => {
    const [id, target] = [`s${step}`, `steps.s${step}`];
    const body = { step, order: '{{order}}' };
    if (step % 3 === 2) return nodes.request(url, { method: 'POST', body, saveAs: target }, id);
    const set = [{ target, compute: { op: 'add', args: [step, ...amounts] } }];
    return { id, type: 'transform', config: { set } };
  });
  const wait = { id: 'pause', type: 'wait', config: { durationMs: 1 } };
  return chain(...line.slice(0, 5), ...(waits ? [wait] : []), ...line.slice(5));
}

type Sink = Awaited<ReturnType<typeof startSink>>;

/** With `waits`, Restate takes part in every run. */
export async function durableWorkload(
  stack: Stack,
  send: SendLoad,
  sink: Sink,
  { waits = false } = {},
): Promise<Workload> {
  const name = waits ? 'Durable with a wait' : 'Durable';
  const warmUp = waits ? 640 : 3200;
  const owner = await Tenant.create(stack);
  const { id, key, type } = await owner.listen(definitionFor(sink.url, { waits }));
  const caller = await owner.withKey({ role: 'caller' });
  const first = await caller.ended(await caller.publish(type, JSON.parse(ORDER)));
  assert.deepEqual([first.status, first.steps.length], ['SUCCEEDED', waits ? 11 : 10]);

  let [runs, waitCalls] = [1, 1];
  const settle = async (more: number) => {
    const lagMs = await recorded(stack, id, (runs += more));
    assert.equal(sink.requests(), REQUESTS_PER_RUN * runs);
    return lagMs;
  };
  const url = stack.dev.urls?.runner ?? stack.dev.url;
  const headers = { authorization: `Bearer ${caller.apiKey}`, 'content-type': 'application/json' };

  const fromEvents: Case = {
    name: `${name}, events into history`,
    warmUps: { 64: warmUp },
    // The clock also runs while the queue fills and history catches up.
    stretch: 4,
    async measure(inFlight, requests) {
      const startedAt = performance.now();
      const body = `{"type":"${type}","payload":${ORDER}}`;
      await send({ url: `${url}/api/events`, headers, body }, inFlight, requests);
      await settle(requests);
      return { perSecond: (1000 * requests) / (performance.now() - startedAt) };
    },
  };

  const inTwoCalls: Case = {
    name: `${name}, StartRun and WaitRun`,
    warmUps: { 64: warmUp, 1: 300 },
    async measure(inFlight, requests) {
      const server = { url, apiKey: caller.apiKey };
      const load = await closedLoop(server, inFlight, requests, (post) =>
        startAndWait(post, key, ORDER),
      );
      waitCalls += requests;
      return { ...load, lagMs: await settle(requests) };
    },
  };

  const inOneCall: Case = {
    name: `${name}, StartRun that waits`,
    warmUps: { 64: warmUp, 1: 300 },
    async measure(inFlight, requests) {
      const body = JSON.stringify({ pipeline: key, inputJson: ORDER, wait: '60s' });
      const target = { url: `${url}/${DurableRunService.typeName}/StartRun`, headers, body };
      return { ...(await send(target, inFlight, requests)), lagMs: await settle(requests) };
    },
  };

  return {
    cases: [fromEvents, inTwoCalls, ...(waits ? [] : [inOneCall])],
    totals: async () => ({ runs, spans: runs * (SPANS_PER_RUN + Number(waits)) + waitCalls }),
  };
}
