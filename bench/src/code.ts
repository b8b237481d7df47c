import assert from 'node:assert/strict';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PipelineService } from '@penstock/api';
import { Child, DataFolder, reservePort, startRestate } from '@penstock/local-stack';
import type { Closers } from '@penstock/service-kit';
import { eventually, Tenant, type Stack } from '@penstock/test-harness';
import { recorded, type Case, type Workload } from './cases';
import { callRuns, closedLoop, startAndWait, startWaiting, type Post } from './closed-loop';
import { REQUESTS_PER_RUN, startSink } from './durable';
import { percentile } from './h2load';
import { ORDER } from './targets';

const FEATURES = resolve('bench/features');
const PARKED_RUNS = 1000;
const WARM_UPS = { 64: 1920, 1: 200 };
/** The call, the run, 10 steps and the run's end. Each of its events adds one more. */
const SPANS_PER_RUN = 13;

/** One handler as a code pipeline, and on a Restate of its own with nothing else. */
export async function codeWorkload(stack: Stack, closers: Closers): Promise<Workload> {
  const sink = closers.add(await startSink());
  const inputJson = JSON.stringify({ ...JSON.parse(ORDER), url: sink.url });
  const owner = await Tenant.create(stack);
  const workerKey = await owner.withKey({ role: 'worker' });
  let worker = await stack.addWorker(workerKey, FEATURES).serving();
  const { pipeline } = await owner.client(PipelineService).getPipeline({ pipeline: 'bench' });
  const { apiKey } = await owner.withKey({ role: 'caller' });
  const server = { url: stack.dev.urls?.runner ?? stack.dev.url, apiKey };
  const bare = await startBare(stack, closers);

  const counts = { runs: 0, bare: 0, waits: 0 };
  const caseOf = (
    name: string,
    callsPerRun: number,
    work: (post: Post) => Promise<unknown>,
  ): Case => ({
    name,
    warmUps: WARM_UPS,
    async measure(inFlight, requests) {
      const load = await closedLoop(server, inFlight, requests, work);
      counts.waits += (callsPerRun - 1) * requests;
      const lagMs = await recorded(stack, pipeline?.id ?? '', (counts.runs += requests));
      assert.equal(sink.requests(), REQUESTS_PER_RUN * (counts.runs + counts.bare));
      return { ...load, lagMs };
    },
  });
  const onBare: Case = {
    name: 'The same handler on bare Restate',
    warmUps: WARM_UPS,
    measure(inFlight, requests) {
      counts.bare += requests;
      return closedLoop(bare, inFlight, requests, (post) =>
        post('/restate/call/bare/run', inputJson),
      );
    },
  };

  return {
    cases: [
      caseOf('Code, CallHandler', 1, (post) =>
        callRuns(post, 'CallHandler', { pipeline: 'bench', handler: 'run', inputJson }),
      ),
      caseOf('Code, StartRun and WaitRun', 2, (post) => startAndWait(post, 'bench', inputJson)),
      caseOf('Code, StartRun that waits', 1, (post) => startWaiting(post, 'bench', inputJson)),
      onBare,
    ],
    totals: async () => ({ runs: counts.runs, spans: counts.runs * SPANS_PER_RUN + counts.waits }),

    async afterwards(rounds) {
      const request = { pipeline: 'bench', handler: 'park', inputJson };
      await closedLoop(server, 64, PARKED_RUNS, (post) => callRuns(post, 'StartRun', request));
      await eventually(async () => {
        const query = `select count(*) as runs from sys_invocation_status where status = 'suspended'`;
        const { rows } = JSON.parse(await stack.restate('POST', '/query', { query }));
        assert.equal(rows[0].runs, PARKED_RUNS);
      });
      const durationsMs = [];
      for (let round = 0; round < rounds; round++) {
        await worker.close();
        worker = await stack.addWorker(workerKey, FEATURES).serving();
        const [, ms] = new RegExp(`in (\\d+) ms: ${PARKED_RUNS} clean`).exec(worker.output) ?? [];
        assert.ok(ms, worker.output);
        durationsMs.push(Number(ms));
      }
      return `A worker checks ${PARKED_RUNS} parked runs of ten steps in ${percentile(durationsMs, 0.5)} ms.`;
    },
  };
}

async function startBare(stack: Stack, closers: Closers) {
  const restate = closers.add(
    await startRestate(await DataFolder.claim(join(stack.folder, 'bare'))),
  );
  const port = await reservePort();
  const program = fileURLToPath(new URL('bare.js', import.meta.url));
  const child = closers.add(new Child(process.execPath, [program, String(port)], { name: 'bare' }));
  await child.ready(async () => {
    const body = JSON.stringify({ uri: `http://127.0.0.1:${port}` });
    const headers = { 'content-type': 'application/json' };
    return (await fetch(`${restate.adminUrl}/deployments`, { method: 'POST', headers, body })).ok;
  });
  return { url: restate.ingressUrl };
}
