import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TestService, VariableService } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import {
  chain,
  eventually,
  nodes,
  Office,
  runCli,
  Tenant,
  usePartner,
} from '@penstock/test-harness';

const { partner, stack } = usePartner();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

/** Saves a graph, and calls its gate with each input. */
async function recorded(definition, inputs) {
  const graph = await tenant.save(definition);
  const ids = [];
  for (const input of inputs) ids.push((await tenant.gate(graph.trigger, input)).body.id);
  for (const id of ids) await tenant.recorded(id);
  return { ...graph, ids };
}

const ask = ({ id }, definition, more = {}) =>
  tenant.rest(`POST /api/pipelines/${id}/backtest`, { definition, ...more });
const backtest = async (...args) => (await ask(...args)).body;
const totals = (...amounts) => amounts.map((total) => ({ total }));

test('it names the runs whose outcome, path or output would change, and records nothing', async () => {
  const graph = await recorded(chain(nodes.atLeast(50)), totals(20, 60, 90, 200));
  expect(await backtest(graph, chain(nodes.atLeast(50)))).toEqual({
    total: 4,
    changed: 0,
    undecided: 0,
    changes: [],
    impact: [],
    examples: [],
  });

  const stricter = await backtest(graph, chain(nodes.atLeast(100)));
  expect(stricter.changes).toEqual([{ before: 'succeeded', after: 'rejected', count: 2 }]);
  expect(stricter.examples).toMatchObject([
    {
      runId: graph.ids[2],
      differences: ['outcome'],
      after: { status: 'FAILED', reasons: ['Too small'] },
    },
    { runId: graph.ids[1] },
  ]);

  const longer = await backtest(
    graph,
    chain(nodes.atLeast(50), nodes.set('id', parseJson('9007199254740993001'))),
  );
  expect(longer).toMatchObject({ changed: 3 });
  expect(longer.examples[0]).toMatchObject({
    differences: ['path', 'output'],
    outputDifferences: [{ path: 'id', before: null, after: '9007199254740993001' }],
  });
  expect(await tenant.executions(graph.id)).toHaveLength(4);
});

test('a request gets its recorded reply, and any other makes its run undecided', async () => {
  const erp = partner.route(({ body }) =>
    body.includes('13') ? { status: 500 } : { body: { credit: JSON.parse(body).total * 2 } },
  );
  const check = (least, body = { total: '{{total}}' }, id = 'call') =>
    chain(nodes.request(erp.url, { method: 'POST', body }, id), {
      id: 'credit',
      type: 'validate',
      config: { conditions: { field: 'reply.body.credit', op: 'gte', value: least } },
    });
  const graph = await recorded(check(0), totals(10, 13, 30));

  expect(await backtest(graph, check(0))).toMatchObject({ total: 3, changed: 0, undecided: 0 });
  expect(await backtest(graph, check(50))).toMatchObject({
    changed: 1,
    undecided: 0,
    examples: [{ runId: graph.ids[0] }],
  });
  expect(await backtest(graph, check(0, undefined, 'renamed'))).toMatchObject({
    changed: 3,
    undecided: 0,
  });

  // Not even a node that goes on after any error decides it.
  const other = check(0, { total: 30 });
  other.nodes[0].onError = 'continue';
  const result = await backtest(graph, other);
  expect(result).toMatchObject({ total: 3, changed: 0, undecided: 2 });
  expect(result.examples[0]).toMatchObject({
    after: null,
    undecided: expect.stringContaining(`POST ${erp.url}`),
  });
  expect(erp.received).toHaveLength(3);
});

test('replies keep to their elements, across versions, loops side by side and large outputs', async () => {
  const erp = partner.route(({ url }) => ({
    body: { url, padding: url.endsWith('/2') ? 'x'.repeat(70_000) : '' },
  }));
  const inner = nodes.forEach(chain(nodes.request(`${erp.url}/{{part}}`)), {
    items: 'item',
    as: 'part',
    resultFrom: 'reply.body',
    saveAs: 'replies',
    concurrency: 3,
  });
  const loop = chain(
    nodes.forEach(chain(inner), { resultFrom: 'replies', saveAs: 'all', concurrency: 2 }),
  );
  const graph = await recorded(loop, [
    {
      items: [
        [1, 2, 3],
        [4, 5],
      ],
    },
    { items: [[6]] },
  ]);
  await tenant.rest(`PATCH /api/pipelines/${graph.id}`, { definition: chain(nodes.set('x', 1)) });
  await tenant.recorded((await tenant.gate(graph.trigger, { items: [[6]] })).body.id);

  expect(await backtest(graph, loop)).toMatchObject({ total: 3, changed: 2, undecided: 1 });
});

test('a request that got no reply fails again, and a changed variable leaves its runs undecided', async () => {
  const renamed = ({ nodes: [node] }) => chain({ ...node, id: 'renamed' });
  const unanswered = chain(nodes.request(partner.heldRoute().url, { timeoutMs: 1 }));
  expect(await backtest(await recorded(unanswered, [{}]), renamed(unanswered))).toMatchObject({
    total: 1,
    changes: [{ before: 'http', after: 'http' }],
    undecided: 0,
  });

  const setUrl = () =>
    tenant.client(VariableService).setVariable({ name: 'ERP', value: partner.route().url });
  await setUrl();
  const definition = chain(nodes.request('{{vars.ERP}}/stock'));
  const graph = await recorded(definition, [{}]);
  await setUrl();
  await eventually(async () =>
    expect(await backtest(graph, renamed(definition))).toMatchObject({ changed: 0, undecided: 1 }),
  );
});

test('a durable run keeps its event, its time, and what people and children answered', async () => {
  const child = await tenant.save(chain(nodes.set('fee', 7)));
  const stamp = {
    id: 'stamp',
    type: 'transform',
    config: {
      set: ['$event.id', '$now', '$run.id'].map((from, index) => ({
        target: `stamp${index}`,
        from,
      })),
    },
  };
  const flow = (title, waitMs = 1) =>
    chain(
      stamp,
      nodes.wait(waitMs),
      { id: 'ask', type: 'approval', config: { title, saveAs: 'answer' } },
      nodes.child(child.key),
      { id: 'tell', type: 'notify', config: { text: `After ${waitMs}`, parseMode: 'plain' } },
    );
  const graph = await tenant.listen(flow('Pay?'));
  const office = new Office({}, tenant);
  for (const action of ['approve', 'deny']) {
    const runId = await tenant.publish(graph.type);
    await office.answer(await office.pending(runId), { action });
    await tenant.ended(runId);
  }
  await office.pending(await tenant.publish(graph.type));

  expect(await backtest(graph, flow('Pay?', 86_400_000))).toMatchObject({
    total: 2,
    changed: 0,
    undecided: 0,
  });
  expect(await backtest(graph, flow('Pay twice?'))).toMatchObject({
    total: 2,
    changed: 0,
    undecided: 2,
  });
});

test('a gate would refuse a draft that only a durable run can take', async () => {
  const graph = await recorded(chain(nodes.atLeast(1)), totals(5));
  expect((await backtest(graph, chain(nodes.wait(1)))).changes).toEqual([
    { before: 'succeeded', after: 'durable_only', count: 1 },
  ]);
});

test('it takes the newest runs within its limit and time, and reports its progress', async () => {
  const graph = await recorded(chain(nodes.atLeast(0)), totals(...Array(230).keys()));
  const draft = chain(nodes.atLeast(200));
  expect(await backtest(graph, draft, { limit: 130 })).toMatchObject({ total: 130, changed: 100 });
  expect(await backtest(graph, draft, { since: '2999-01-01' })).toMatchObject({ total: 0 });

  const reports = [];
  for await (const report of tenant
    .client(TestService)
    .backtestPipeline({ pipeline: graph.key, definitionJson: printJson(draft) })) {
    reports.push(report);
  }
  expect([reports[0], reports.at(-1)]).toMatchObject([
    { planned: 230, total: 0, done: false },
    { total: 230, changed: 200, done: true },
  ]);
});

test.each([
  [{ limit: 0 }, 'limit'],
  [{ limit: 100_001 }, 'limit'],
  [{ since: 'last week' }, 'since'],
  [{ definition: { nodes: [{ id: 'a', type: 'valdate' }] } }, 'nodes[0].type'],
])('it refuses %j', async (fault, path) => {
  const definition = chain(nodes.atLeast(1));
  expect(await ask(await tenant.save(definition), definition, fault)).toMatchObject({
    status: 400,
    body: { violations: [{ path }] },
  });
});

test('the command backtests a file', async () => {
  const { key, trigger, ids } = await recorded(chain(nodes.atLeast(50)), totals(60, 200));
  const file = join(stack.folder, 'draft.json');
  writeFileSync(file, printJson({ key, trigger, definition: chain(nodes.atLeast(100)) }));
  const run = (...flags) =>
    runCli(['pipeline', 'backtest', file, ...flags], {
      env: { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey },
    });

  const [plain, checked] = await Promise.all([run(), run('--json', '--check', '--since', '1h')]);
  expect(plain).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(`^Replayed 2: 1 changed[^]*${ids[0]}.*Too small`),
  });
  expect([checked.code, JSON.parse(checked.stdout).changed]).toEqual([1, 1]);
});
