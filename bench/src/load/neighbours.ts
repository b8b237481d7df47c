import { setTimeout as sleep } from 'node:timers/promises';
import { chain, nodes, Tenant } from '@penstock/test-harness';
import { recorded, type Study, type StudyDependencies } from '../cases';
import { definitionFor } from '../durable';
import type { Target } from '../h2load';
import { ORDER, orderOf, overRest } from '../targets';
import { Bystander, gateTenant, urlOf } from './bystander';
import { watchersRow } from './watchers';

const SECONDS = 6;

type Row = (deps: StudyDependencies) => Promise<object>;

const LINES = JSON.stringify({
  lines: Array.from({ length: 50_000 }, (_, line) => ({ quantity: 1 + (line % 7), price: 83.17 })),
});

const amount = { op: 'multiply', args: [{ from: 'line.quantity' }, { from: 'line.price' }] };
const mapping = { items: 'lines', as: 'line', fields: { amount: { compute: amount } } };
const mapper = { id: 'map', type: 'transform', config: { set: [{ target: 'all', map: mapping }] } };

/** What one organization does, and what that means for another's small calls. */
const ROWS: [name: string, row: Row][] = [
  ...[1, 8, 64].map((atOnce): [string, Row] => [
    `Sends 3 MB orders, ${atOnce} at a time`,
    (deps) => atGate(deps, orderOf(3000), atOnce),
  ]),
  ['Maps 50,000 lines', (deps) => atGate(deps, LINES, 1, chain(mapper))],
  ...[1, 10, 100].map((count): [string, Row] => [
    `Publishes ${count} events of 4 MB`,
    (deps) => publishing(deps, orderOf(4000), count, Math.min(count, 4)),
  ]),
  ['Drains 30,000 queued runs', (deps) => publishing(deps, ORDER, 30_000, 64)],
  ['Wakes 5,000 runs at once', waking],
  ['Has 50 watches during 4,000 gate calls', watchersRow],
];

export const neighboursStudy: Study = async (deps) => {
  const rows = [];
  for (const [name, row] of ROWS) {
    if (deps.isWanted(name)) rows.push({ A: name, ...(await row(deps)) });
  }
  return rows;
};

async function atGate(deps: StudyDependencies, input: string, atOnce: number, graph?: unknown) {
  const { stack, offer } = deps;
  const { authorization } = await gateTenant(stack, graph);
  const target = overRest(urlOf(stack, 'gate'), authorization, input);
  const bystander = await Bystander.atGate(stack);
  const { result: statuses, figures } = await bystander.during(() =>
    offer(target, { connections: atOnce, seconds: SECONDS }),
  );
  // The next row is to have the stack to itself.
  while ((await stack.sql('select from executor.jobs limit 1')).length > 0) await sleep(200);
  const answers = [...statuses].map(([status, count]) => `${count} of ${status}`).join(', ');
  return { "A's result": `${answers} in ${SECONDS} s`, ...figures };
}

async function eventsOf({ stack }: StudyDependencies, definition: unknown, payload: string) {
  const tenant = await Tenant.create(stack);
  const { id, type } = await tenant.listen(definition);
  const target: Target = {
    url: `${urlOf(stack, 'runner')}/api/events`,
    headers: { authorization: `Bearer ${tenant.apiKey}`, 'content-type': 'application/json' },
    body: `{"type":"${type}","payload":${payload}}`,
  };
  return { id, target };
}

async function publishing(deps: StudyDependencies, payload: string, count: number, atOnce: number) {
  const { stack, send, sink } = deps;
  const { id, target } = await eventsOf(deps, definitionFor(sink.url), payload);
  const bystander = await Bystander.atRunner(stack, sink);
  const { result, figures } = await bystander.during(async () => {
    const since = performance.now();
    await send(target, atOnce, count);
    await recorded(stack, id, count);
    return performance.now() - since;
  });
  return { "A's result": `in history after ${(result / 1000).toFixed(1)} s`, ...figures };
}

async function waking(deps: StudyDependencies) {
  const { stack, send, sink } = deps;
  const [runs, parkingMs] = [5000, 30_000];
  const wakeAt = Date.now() + parkingMs;
  const wait = { id: 'wait', type: 'wait', config: { until: new Date(wakeAt).toISOString() } };
  const { id, target } = await eventsOf(deps, chain(wait, nodes.post(sink.url)), ORDER);
  const bystander = await Bystander.atRunner(stack, sink);
  await send(target, 64, runs);
  await sleep(wakeAt - Date.now());
  const { result, figures } = await bystander.during(() => recorded(stack, id, runs));
  return { "A's result": `in history after ${(result / 1000).toFixed(1)} s`, ...figures };
}
