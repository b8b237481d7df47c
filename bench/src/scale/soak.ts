import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { RequestService } from '@penstock/api';
import { scenario, Tenant, treeOf } from '@penstock/test-harness';
import type { Study } from '../cases';
import { definitionFor } from '../durable';
import { GRAPH, ORDER } from '../targets';
import { residentMb } from '../usage';

const SERVICES = ['gate', 'runner', 'pipeline-registry', 'observability', 'hitl', 'notifier'];
const SAMPLE_MS = 5000;
/** For each second. */
const RATES = { gates: 200, events: 10, approvals: 2 };

const ASKING = `run: async (ctx) => {
  await sdk.awaitApproval(ctx, { title: 'May we?' });
  await sdk.notify(ctx, { text: 'We may.', parseMode: 'plain' });
}`;

/** The most memory that each service has in each quarter of a steady, mixed load. */
export const soakStudy: Study = async ({ stack, sink, minutes }) => {
  const tenant = await Tenant.create(stack);
  await tenant.save(GRAPH.definition, GRAPH);
  const { type } = await tenant.listen(definitionFor(sink.url));
  const worker = await stack.addWorker(tenant, stack.features(scenario('asks', ASKING))).serving();
  const requests = tenant.client(RequestService);
  const order = JSON.parse(ORDER);
  const endsAt = performance.now() + minutes * 60_000;

  async function keepUp(perSecond: number, work: () => Promise<unknown>): Promise<void> {
    for (let dueAt = performance.now(); dueAt < endsAt; dueAt += 500) {
      await Promise.all(Array.from({ length: perSecond / 2 }, work));
      await sleep(dueAt + 500 - performance.now());
    }
  }
  async function post(route: string, body: object): Promise<void> {
    const { status, text } = await tenant.rest(`POST ${route}`, body);
    assert.ok(status < 300, text);
  }
  async function answerAll() {
    const open = await requests.listRequests({ status: 'PENDING' });
    for (const { id } of open.requests) {
      await requests.answerRequest({ id, reply: { action: 'approve' } });
    }
  }

  const [supervisor = 0, host = 0] = treeOf(worker.child.pid ?? 0);
  const pids = [
    ...Object.entries(stack.dev.pids).filter(([name]) => SERVICES.includes(name)),
    ...Object.entries({ 'worker, supervisor': supervisor, 'worker, code': host }),
  ];
  const samples: number[][] = [];
  const sampling = setInterval(
    () => samples.push(pids.map(([, pid]) => residentMb(pid))),
    SAMPLE_MS,
  );
  await Promise.all([
    keepUp(RATES.gates, () => post(`/api/triggers/${GRAPH.trigger}`, { input: order })),
    keepUp(RATES.events, () => post('/api/events', { type, payload: order })),
    keepUp(RATES.approvals, () => tenant.start('asks')),
    keepUp(2, answerAll),
  ]).finally(() => clearInterval(sampling));

  const quarters = [0, 1, 2, 3].map((quarter) =>
    samples.slice((quarter * samples.length) / 4, ((quarter + 1) * samples.length) / 4),
  );
  return pids.map(([name], column) => ({
    process: name,
    'most MB in each quarter': quarters
      .map((rows) => Math.max(...rows.map((row) => row[column] ?? 0)))
      .join(', '),
  }));
};
