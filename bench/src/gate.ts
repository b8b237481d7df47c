import assert from 'node:assert/strict';
import { Child, reservePort } from '@penstock/local-stack';
import type { Closers } from '@penstock/service-kit';
import { Tenant, type Stack } from '@penstock/test-harness';
import { recorded, type Case, type Workload } from './cases';
import type { SendLoad, Target } from './h2load';
import { GRAPH, ORDER, overConnect, overGrpc, overRest } from './targets';

/** The call, the run, its 10 steps, and its way into history. */
export const SPANS_PER_RUN = 13;

/** The order alone is larger, so a shorter reply is an error that gRPC has put in its trailers. */
const SMALLEST_REPLY_BYTES = 900;

export async function gateWorkload(
  stack: Stack,
  send: SendLoad,
  closers: Closers,
): Promise<Workload> {
  const owner = await Tenant.create(stack);
  const { id } = await owner.save(GRAPH.definition, GRAPH);
  const caller = await owner.withKey({ role: 'caller' });
  const { body: run } = await caller.gate(GRAPH.trigger, JSON.parse(ORDER));
  assert.equal(run.status, 'SUCCEEDED');
  assert.equal(Array.isArray(run.steps) && run.steps.length, 10);

  let runs = 1;
  const caseOf = (name: string, target: Target, isGate = true): Case => ({
    name,
    warmUps: { 64: 6400, 1: 1000 },
    async measure(inFlight, requests) {
      const load = await send(target, inFlight, requests);
      assert.ok(load.replyBytes >= SMALLEST_REPLY_BYTES, 'Some calls failed');
      return { ...load, lagMs: isGate ? await recorded(stack, id, (runs += requests)) : 0 };
    },
  });

  // Straight to the gate, as a client in the cluster would go.
  const url = stack.dev.urls?.gate ?? stack.dev.url;
  const authorization = `Bearer ${caller.apiKey}`;
  const echo = await startEcho(closers);
  const cases = [
    caseOf('Gate, REST', overRest(url, authorization)),
    caseOf('Gate, Connect', overConnect(url, authorization)),
    caseOf('Gate, gRPC', overGrpc(url, authorization)),
    caseOf('Bare echo, Connect', overConnect(echo.http1, 'none'), false),
    caseOf('Bare echo, gRPC', overGrpc(echo.http2, 'none'), false),
  ];
  return { cases, totals: async () => ({ runs, spans: runs * SPANS_PER_RUN }) };
}

async function startEcho(closers: Closers) {
  const ports = [await reservePort(), await reservePort()];
  const [http1 = '', http2 = ''] = ports.map((port) => `http://127.0.0.1:${port}`);
  const args = ['dist/bench/echo.js', ...ports.map(String)];
  const echo = closers.add(new Child(process.execPath, args, { name: 'echo' }));
  await echo.ready(async () => (await fetch(http1)).status === 404);
  return { http1, http2 };
}
