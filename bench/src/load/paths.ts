import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { readAll, RequestService } from '@penstock/api';
import { chain, nodes, scenario, Tenant, type Stack } from '@penstock/test-harness';
import { median, recorded, type Study, type StudyDependencies } from '../cases';
import { callRuns, closedLoop } from '../closed-loop';
import { definitionFor } from '../durable';
import { GRAPH, ORDER } from '../targets';
import { gateTenant, urlOf } from './bystander';

type Figures = Record<string, string>;

const PATHS: Record<string, (deps: StudyDependencies) => Promise<Figures>> = {
  command,
  kv,
  replay,
  approvals,
};

/** Things that are done less often than a gate call or a run, but that people wait for. */
export const pathsStudy: Study = async (deps) => {
  const rows = [];
  for (const [name, measure] of Object.entries(PATHS)) {
    if (!deps.isWanted(name)) continue;
    for (const [path, figure] of Object.entries(await measure(deps))) rows.push({ path, figure });
  }
  return rows;
};

async function msOf(work: () => Promise<unknown>): Promise<number> {
  const since = performance.now();
  await work();
  return performance.now() - since;
}

async function rateOf(count: number, work: () => Promise<unknown>): Promise<string> {
  return `${Math.round((1000 * count) / (await msOf(work)))} a second`;
}

async function until(stack: Stack, count: number, rows: string, values: unknown[]): Promise<void> {
  const text = `select count(*)::int as found from ${rows}`;
  while (((await stack.sql<{ found: number }>(text, values))[0]?.found ?? 0) < count) {
    await sleep(100);
  }
}

function publish({ stack, send }: StudyDependencies, tenant: Tenant, type: string, count: number) {
  const headers = { authorization: `Bearer ${tenant.apiKey}`, 'content-type': 'application/json' };
  const body = `{"type":"${type}","payload":${ORDER}}`;
  return send({ url: `${urlOf(stack, 'runner')}/api/events`, headers, body }, 64, count);
}

async function command({ stack }: StudyDependencies): Promise<Figures> {
  const { tenant } = await gateTenant(stack);
  const figures: Figures = {};
  for (const line of [['--help'], ['trigger', GRAPH.trigger, ORDER], ['run', 'list']]) {
    const timesMs = [];
    while (timesMs.length < 7) {
      timesMs.push(await msOf(async () => assert.equal((await tenant.command(line)).code, 0)));
    }
    figures[`penstock ${line.slice(0, 2).join(' ')}`] = `${Math.round(median(timesMs))} ms`;
  }
  return figures;
}

async function kv({ stack }: StudyDependencies): Promise<Figures> {
  const steps = 200;
  const loop = (step: string) =>
    `async (ctx) => { for (let n = 0; n < ${steps}; n++) await ${step}; }`;
  const handlers = {
    kvSet: loop(`sdk.kvSet(ctx, 'bench', 'key' + n, { n })`),
    kvGet: loop(`sdk.kvGet(ctx, 'bench', 'key' + n)`),
    empty: loop(`ctx.run('step', () => n)`),
  };
  const code = Object.entries(handlers).map(([name, handler]) => `${name}: ${handler}`);
  const tenant = await Tenant.create(stack);
  const features = stack.features(scenario('values', `run: async () => {}, ${code.join()}`));
  const worker = await stack.addWorker(tenant, features).serving();
  const figures: Figures = {};
  for (const handler of Object.keys(handlers)) {
    const server = { url: urlOf(stack, 'runner'), apiKey: tenant.apiKey };
    const { p50Ms } = await closedLoop(server, 1, 5, (post) =>
      callRuns(post, 'CallHandler', { pipeline: 'values', handler, inputJson: '{}' }),
    );
    figures[`${handler} steps, one after another`] = `${(p50Ms / steps).toFixed(1)} ms each`;
  }
  await worker.close();
  return figures;
}

async function replay(deps: StudyDependencies): Promise<Figures> {
  const { stack, sink } = deps;
  const runs = 3200;
  const tenant = await Tenant.create(stack);
  const broken = nodes.request(`${sink.url}/{{missing}}`);
  const { id, key, type } = await tenant.listen(chain(broken));
  await publish(deps, tenant, type, runs);
  await until(stack, runs, `executor.runs where pipeline_id = $1 and dead_letter = 'OPEN'`, [id]);
  await tenant.rest(`PATCH /api/pipelines/${id}`, { definition: definitionFor(sink.url) });
  const figure = await rateOf(runs, async () => {
    assert.equal((await tenant.command(`dlq replay --pipeline ${key}`)).code, 0);
    await recorded(stack, id, runs);
  });
  return { 'dlq replay, until history has the new runs': figure };
}

async function approvals(deps: StudyDependencies): Promise<Figures> {
  const { stack } = deps;
  const count = 1280;
  const tenant = await Tenant.create(stack);
  const approver = await tenant.withKey({ role: 'owner' });
  const asking = { id: 'ask', type: 'approval', config: { title: 'May we?' } };
  const { id, type } = await tenant.listen(chain(asking));
  const hitl = { url: urlOf(stack, 'hitl'), apiKey: tenant.apiKey };
  const call = (method: string, bodies: object[], key?: string) =>
    closedLoop(hitl, 64, bodies.length, (post) =>
      post(`/${RequestService.typeName}/${method}`, JSON.stringify(bodies.pop()), key),
    );
  const approvalsOfOpen = async () => {
    const open = await readAll(
      (page) => tenant.client(RequestService).listRequests({ ...page, status: 'PENDING' }),
      (page) => page.requests,
    );
    return open.map((request) => ({ id: request.id, reply: { action: 'approve' } }));
  };

  const figures: Figures = {};
  // The first round warms up.
  for (const round of [1, 2]) {
    figures['Approvals that runs open'] = await rateOf(count, async () => {
      await publish(deps, tenant, type, count);
      const pending = `hitl.requests where organization_id = $1 and status = 'PENDING'`;
      await until(stack, count, pending, [tenant.organization.id]);
    });
    const ofRuns = await approvalsOfOpen();
    figures['Answering those, until their runs have ended'] = await rateOf(count, async () => {
      await call('AnswerRequest', ofRuns, approver.apiKey);
      await recorded(stack, id, round * count);
    });

    const specs = Array.from({ length: count }, () => ({
      spec: { kind: 'approval', title: 'May we?' },
    }));
    figures.OpenRequest = await rateOf(count, () => call('OpenRequest', specs));
    const own = await approvalsOfOpen();
    figures.AnswerRequest = await rateOf(count, () => call('AnswerRequest', own, approver.apiKey));
  }
  return figures;
}
