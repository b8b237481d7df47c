// npm run bench -- [--rounds 3] [--seconds 4] [--one-process]
import assert from 'node:assert/strict';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { Child, ensureInstalled } from '@penstock/local-stack';
import { Closers } from '@penstock/service-kit';
import { eventually, Stack, Tenant } from '@penstock/testing';
import getPort from 'get-port';
import { H2LOAD, loadGenerator, percentile, type Load, type Target } from './h2load';
import { startSpanCounter } from './span-counter';
import { GRAPH, ORDER, overConnect, overGrpc, overRest } from './targets';

/** The call, the run, its 10 steps, and its way into history. */
const SPANS_PER_RUN = 13;
const IN_FLIGHT = [64, 1];

const { values: options } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '4' },
    'one-process': { type: 'boolean', default: false },
  },
});

interface Case {
  name: string;
  target: Target;
  /** Waits for what the requests set in motion, and says how long that took. */
  settle?: (requests: number) => Promise<number>;
}

interface Sample extends Load {
  name: string;
  inFlight: number;
  lagMs: number | undefined;
}

const closers = new Closers();
try {
  const h2load = ensureInstalled(H2LOAD, console.log);
  const collector = closers.add(await startSpanCounter());
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url };
  const stack = await closers.add(new Stack({ split: !options['one-process'], env })).start();
  const gate = await prepareGate(stack);
  const samples = await measure(
    [...gate.cases, ...(await startEcho())],
    loadGenerator(h2load, stack.folder),
  );

  await stack.stop();
  report(samples);
  const share = (100 * collector.spans()) / (SPANS_PER_RUN * gate.runs());
  console.log(
    `All ${gate.runs()} runs reached history, and ${share.toFixed(1)}% of their spans the collector.`,
  );
} finally {
  await closers.close();
}

async function prepareGate(stack: Stack) {
  const owner = await Tenant.create(stack);
  await owner.save(GRAPH.definition, GRAPH);
  const caller = await owner.withKey({ role: 'caller' });
  const { body: run } = await caller.gate(GRAPH.trigger, JSON.parse(ORDER));
  assert.equal(run.status, 'SUCCEEDED');
  assert.equal(Array.isArray(run.steps) && run.steps.length, 10);

  let runs = 1;
  const settle = async (requests: number) => {
    runs += requests;
    const since = performance.now();
    await eventually(async () => {
      const [stored] = await stack.sql<{ count: number }>(
        `select sum(count - failed)::int as count from observability.rollups where node = ''`,
      );
      assert.equal(stored?.count, runs);
    });
    return performance.now() - since;
  };

  // Straight to the gate, as a client in the cluster would go.
  const url = stack.dev.urls?.gate ?? stack.dev.url;
  const authorization = `Bearer ${caller.apiKey}`;
  const cases: Case[] = [
    { name: 'Gate, REST', target: overRest(url, authorization), settle },
    { name: 'Gate, Connect', target: overConnect(url, authorization), settle },
    { name: 'Gate, gRPC', target: overGrpc(url, authorization), settle },
  ];
  return { cases, runs: () => runs };
}

async function startEcho(): Promise<Case[]> {
  const ports = [await getPort({ host: '127.0.0.1' }), await getPort({ host: '127.0.0.1' })];
  const [http1 = '', http2 = ''] = ports.map((port) => `http://127.0.0.1:${port}`);
  const args = ['dist/bench/echo.js', ...ports.map(String)];
  const echo = closers.add(new Child(process.execPath, args, { name: 'echo' }));
  await echo.ready(async () => (await fetch(http1)).status === 404);
  return [
    { name: 'Bare echo, Connect', target: overConnect(http1, 'none') },
    { name: 'Bare echo, gRPC', target: overGrpc(http2, 'none') },
  ];
}

/** Rounds are interleaved, so that a busy moment on the machine does not fall on one case. */
async function measure(cases: Case[], send: ReturnType<typeof loadGenerator>): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (let round = 1; round <= Number(options.rounds); round++) {
    for (const { name, target, settle } of cases) {
      console.log(`Round ${round}: ${name}`);
      for (const inFlight of IN_FLIGHT) {
        const warmUp = await send(target, inFlight, inFlight === 1 ? 1000 : 6400);
        await settle?.(warmUp.requests);
        const requests =
          Math.ceil((warmUp.perSecond * Number(options.seconds)) / inFlight) * inFlight;
        const load = await send(target, inFlight, requests);
        samples.push({ ...load, name, inFlight, lagMs: await settle?.(requests) });
      }
    }
  }
  return samples;
}

function report(samples: Sample[]): void {
  const rows = IN_FLIGHT.flatMap((inFlight) =>
    [...new Set(samples.map(({ name }) => name))].map((name) => {
      const own = samples.filter((sample) => sample.name === name && sample.inFlight === inFlight);
      const median = (figureOf: (sample: Sample) => number) => percentile(own.map(figureOf), 0.5);
      return {
        case: name,
        'in flight': inFlight,
        'per second': Math.round(median(({ perSecond }) => perSecond)),
        'p50 ms': Number(median(({ p50Ms }) => p50Ms).toFixed(2)),
        'p99 ms': Number(median(({ p99Ms }) => p99Ms).toFixed(2)),
        'history lag ms': Math.round(median(({ lagMs = 0 }) => lagMs)),
      };
    }),
  );
  console.log(`\n${cpus().length} ${process.arch} cores, Node ${process.version}. Medians:`);
  console.table(rows);
}
