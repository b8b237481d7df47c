import { MetricsService, SubjectService, VariableService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { partner, stack } = usePartner();

const order = (id) => ({ subject: { type: 'order', id: String(id) } });
const atLeast = (minimum) => chain(nodes.atLeast(minimum));

async function withCandidate(live, candidate, percent) {
  const tenant = await Tenant.create(stack);
  const { key } = await tenant.save(live);
  const path = `/api/pipelines/${key}/candidate`;
  expect((await tenant.rest(`PUT ${path}`, { definition: candidate, percent })).status).toBe(200);
  const shadowOf = (total) =>
    eventually(async () => {
      const { shadow } = (await tenant.rest(`GET ${path}`)).body;
      expect(shadow.total).toBe(total);
      return shadow;
    });
  return { tenant, key, path, shadowOf };
}

test.concurrent(
  'a shadow replays gates and durable runs, sends nothing, and forgets an erased subject',
  async () => {
    const { url, received } = partner.route(() => ({ body: {} }));
    const candidate = {
      nodes: [
        nodes.atLeast(70),
        { id: 'big', type: 'if', config: { conditions: { formula: 'total > 500' } } },
        nodes.post(url),
      ],
      edges: [
        { from: 'minimum', to: 'big' },
        { from: 'big', to: 'post', branch: 'then' },
      ],
    };
    const { tenant, key, shadowOf } = await withCandidate(atLeast(50), candidate);
    await tenant.gate(key, { total: 60 }, order('anna'));
    await tenant.gate(key, { total: 10 });
    await tenant.gate(key, { total: 600 });
    await tenant.rest(`POST /api/pipelines/${key}/test`, { input: { total: 60 } });
    await tenant.ended(await tenant.start(key, { total: 65 }));
    await tenant.rest('POST /api/measures', { name: 'paid', value: 60, ...order('anna') });

    const shadow = await shadowOf(4);
    expect(shadow).toMatchObject({
      changed: 2,
      undecided: 1,
      sampled: false,
      changes: [{ before: 'succeeded', after: 'rejected', count: 2 }],
      impact: [{ from: 'succeeded', to: 'rejected', runs: 2, measures: { paid: 60 } }],
    });
    expect(JSON.stringify(shadow.examples)).toContain('anna');
    expect(received).toEqual([]);

    await tenant.client(SubjectService).eraseSubject({ type: 'order', id: 'anna' });
    await eventually(async () =>
      expect(JSON.stringify(await shadowOf(4))).not.toMatch(/anna|paid/),
    );
  },
);

test.concurrent('under load a shadow samples, and says so', async () => {
  const { tenant, key, path } = await withCandidate(atLeast(50), atLeast(70));
  const inputs = Array.from({ length: 1000 }, () => ({ inputJson: '{"total":60}' }));
  const ask = () =>
    tenant.rest('POST /penstock.executor.v1.GateService/RunGates', { trigger: key, inputs });
  let seen = 0;
  const shadow = await eventually(async () => {
    expect((await ask()).status).toBe(200);
    seen += inputs.length;
    const { body } = await tenant.rest(`GET ${path}`);
    expect(body.shadow).toMatchObject({ sampled: true, changed: body.shadow.total });
    expect(body.shadow.total).toBeGreaterThan(0);
    return body.shadow;
  });
  expect(shadow.total).toBeLessThan(seen);
});

test.concurrent(
  'a subject keeps its side in gates, large calls and durable runs, and as the share grows',
  async () => {
    const marking = (side) => chain(nodes.set('side', side));
    const { tenant, key, path } = await withCandidate(marking('live'), marking('canary'), 50);
    const ids = Array.from({ length: 40 }, (_, index) => index);
    const sidesOf = async (input) => {
      const runs = await Promise.all(
        ids.map(async (id) => (await tenant.gate(key, input, order(id))).body),
      );
      expect(runs.map(({ candidate }) => candidate)).toEqual(
        runs.map(({ output }) => output.side === 'canary'),
      );
      return runs.map(({ candidate }) => candidate);
    };
    const sides = await sidesOf({});
    expect(new Set(sides).size).toBe(2);
    const [onCanary, onLive] = [sides.indexOf(true), sides.indexOf(false)];
    for (const id of [onCanary, onLive]) {
      const expected = {
        version: 1,
        candidate: sides[id],
        output: { side: sides[id] ? 'canary' : 'live' },
      };
      expect((await tenant.gate(key, { text: 'x'.repeat(300_000) }, order(id))).body).toMatchObject(
        expected,
      );
      expect(await tenant.ended(await tenant.start(key, {}, order(id)))).toMatchObject(expected);
    }
    await eventually(async () => {
      const { versions } = await tenant
        .client(MetricsService)
        .getPipelineMetrics({ pipeline: key });
      const count = (side) => BigInt(sides.filter((each) => each === side).length + 2);
      expect(versions).toMatchObject([
        { version: 1, candidate: false, runs: { count: count(false) } },
        { version: 0, candidate: true, runs: { count: count(true) } },
      ]);
    });

    await tenant.rest(`PUT ${path}`, { definition: marking('canary'), percent: 80 });
    const later = await sidesOf({});
    expect(ids.filter((id) => sides[id] && !later[id])).toEqual([]);
  },
);

test.concurrent(
  'a durable run that has got a candidate finishes on it, though that is discarded',
  async () => {
    const candidate = chain(nodes.wait(700), nodes.set('side', 'canary'));
    const { tenant, key, path } = await withCandidate(chain(nodes.wait(1)), candidate, 100);
    const runId = await tenant.start(key);
    expect((await tenant.rest(`DELETE ${path}`)).status).toBe(204);
    expect((await tenant.rest(`GET ${path}`)).status).toBe(404);
    expect(await tenant.ended(runId)).toMatchObject({
      candidate: true,
      output: { side: 'canary' },
    });
    expect((await tenant.ended(await tenant.start(key))).output).toEqual({});
  },
);

test.concurrent(
  'a version that is saved meanwhile ends the canary, and is not written over',
  async () => {
    const { tenant, key, path } = await withCandidate(atLeast(50), atLeast(70), 100);
    await tenant.rest(`PATCH /api/pipelines/${key}`, { definition: atLeast(55) });
    expect((await tenant.gate(key, { total: 60 })).body).toMatchObject({
      version: 2,
      status: 'SUCCEEDED',
    });
    expect((await tenant.rest(`POST ${path}/promote`)).text).toContain(
      'has gone from version 1 to 2',
    );
  },
);

test.concurrent(
  'a backtest compares with the version in force, tries variables, and counts each measure once',
  async () => {
    const tenant = await Tenant.create(stack);
    await tenant.client(VariableService).setVariable({ name: 'MIN', value: '50' });
    const { key } = await tenant.save(atLeast(10));
    const ask = async (total, more) =>
      (await tenant.recorded((await tenant.gate(key, { total }, more)).body.id)).body.id;
    await ask(20, order('old'));
    const definition = chain({
      id: 'minimum',
      type: 'validate',
      config: { conditions: { formula: 'total >= number($vars.MIN)' } },
    });
    await tenant.rest(`PATCH /api/pipelines/${key}`, { definition });
    const runId = await ask(60, order('twice'));
    await ask(61, order('twice'));
    await ask(200, order('large'));
    for (const measure of [
      { name: 'paid', value: 0.1, id: 'a', ...order('twice') },
      { name: 'paid', value: 999, id: 'a', ...order('twice') },
      { name: 'paid', value: 0.2, runId },
      { name: 'paid', value: 200, ...order('large') },
    ]) {
      expect((await tenant.rest('POST /api/measures', measure)).status).toBe(202);
    }

    const backtest = async (body) =>
      (await tenant.rest(`POST /api/pipelines/${key}/backtest`, body)).body;
    expect(await backtest({ definition })).toMatchObject({
      total: 4,
      changed: 0,
      undecided: 0,
      impact: [],
    });
    expect((await backtest({ variables: { MIN: 100 } })).impact).toEqual([
      { from: 'succeeded', to: 'rejected', runs: 2, measures: { paid: 0.3 } },
    ]);
    expect((await backtest({ definition, variables: { MIN: '15' } })).impact).toEqual([
      {
        from: 'rejected',
        to: 'succeeded',
        runs: 1,
        measures: {},
        note: expect.stringContaining('no later measures'),
      },
    ]);
    expect((await backtest({ variables: { MNI: '15' } })).violations[0].path).toBe('variables.MNI');
  },
);

test.concurrent("another value of a child's variable leaves a durable run undecided", async () => {
  const tenant = await Tenant.create(stack);
  await tenant.client(VariableService).setVariable({ name: 'MIN', value: '50' });
  const child = await tenant.save(
    chain({
      id: 'minimum',
      type: 'validate',
      config: { conditions: { field: 'total', op: 'gte', valueFrom: '$vars.MIN' } },
    }),
  );
  const { key } = await tenant.save(chain(nodes.child(child.key)));
  await tenant.ended(await tenant.start(key, { total: 60 }));
  const { body } = await tenant.rest(`POST /api/pipelines/${key}/backtest`, {
    variables: { MIN: '70' },
  });
  expect(body).toMatchObject({ total: 1, undecided: 1 });
});
