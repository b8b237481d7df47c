import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, scenario, Tenant, treeOf } from '@penstock/test-harness';
import type { Study } from '../cases';
import { callRuns, closedLoop } from '../closed-loop';
import { ORDER } from '../targets';
import { residentMb } from '../usage';

const STAGES = [0, 2000, 10_000];
/** By then each run has been suspended, and V8 has given back what it no longer needs. */
const REST_MS = 30_000;

/** Gives the megabytes of heap that a full collection leaves. */
const WEIGH = `run: (ctx) => ctx.run(async () => {
  (await import('node:v8')).setFlagsFromString('--expose-gc');
  (await import('node:vm')).runInNewContext('gc()');
  return Math.round(process.memoryUsage().heapUsed / 1e6);
})`;

/** A worker's memory as ever more of its runs wait for approvals. */
export const waitingStudy: Study = async ({ stack }) => {
  const tenant = await Tenant.create(stack);
  const features = stack.features({
    ...scenario('waits', `run: (ctx) => sdk.awaitApproval(ctx, { title: 'May we?' })`),
    ...scenario('weighs', WEIGH),
  });
  const { child } = await stack.addWorker(tenant, features).serving();
  const server = { url: stack.dev.urls?.runner ?? stack.dev.url, apiKey: tenant.apiKey };
  const count = async (status: string) => {
    const query = `select count(*) as n from sys_invocation_status where target_service_name like 'penstock-%-waits' and status ${status}`;
    return Number(JSON.parse(await stack.restate('POST', '/query', { query })).rows[0].n);
  };

  const rows = [];
  for (const [index, runs] of STAGES.entries()) {
    await closedLoop(server, 16, runs - (STAGES[index - 1] ?? 0), (post) =>
      callRuns(post, 'StartRun', { pipeline: 'waits', inputJson: ORDER }),
    );
    while ((await eventually(() => count(`= 'suspended'`))) < runs) await sleep(5000);
    if (runs > 0) await sleep(REST_MS);
    const [supervisor, host] = treeOf(child.pid ?? 0).map((pid) => residentMb(pid));
    rows.push({
      'runs waiting': runs,
      'of them in the worker': await count(`<> 'suspended'`),
      'supervisor MB': supervisor,
      "code's process MB": host,
      'its live heap MB': Number((await tenant.ended(await tenant.start('weighs'))).output),
    });
  }
  return rows;
};
