import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Code } from '@connectrpc/connect';
import {
  AuditService,
  DeadLetterService,
  DurableRunService,
  SecretService,
  WatchService,
} from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  Office,
  runCli,
  scenario,
  Stack,
  Tenant,
  usePartner,
  useParts,
  writeFiles,
} from '@penstock/test-harness';
import { Client } from 'pg';
import {
  copyFrozenRestate,
  copyStoppedRestate,
  dataOf,
  dumpPostgres,
  restore,
} from './backup-procedure';

// One installation is copied at two moments, with work in between, and restored in each way.

const ask = (title) => `(await sdk.awaitApproval(ctx, { title: '${title}' })).actionId`;
const features = {
  ...scenario('asks', `run: async (ctx) => [${ask('first')}, ${ask('last')}]`),
  ...scenario('posts', `run: (ctx, { url }) => ctx.run('post', () => post(url))`),
  ...scenario(
    'watches',
    `run: async (ctx) =>
      [(await sdk.waitForResource(ctx, 'ticket:1', { timeoutMs: 1e8 })).kind, ${ask('last')}]`,
  ),
  ...scenario(
    'undoes',
    `run: async (ctx) => { try { await ctx.sleep(1e8); } finally { ${ask('last')}; } }`,
  ),
};
const deployedBetween = scenario('added', `run: async () => 'new'`);

const env = { PENSTOCK_SUSPEND_AFTER_MS: '200' };
const { partner, stack: original } = usePartner({ features, env });
const keep = useParts();

const emptyStack = () =>
  keep(
    new Stack({
      features: { ...features, ...deployedBetween },
      env: { ...env, PENSTOCK_EGRESS_ALLOW: partner.host },
    }),
  );

const approval = (title) => ({ id: title, type: 'approval', config: { title } });
const fileNamed = (name) => join(original.folder, name);

/** Run ids, by what becomes of each between the two moments. */
const runs = {};
const [earlier, later] = [{}, {}];
let erp, held, cards, cursor, sentBefore, neighbourKey;

function inside(stack, apiKey = stack.dev.apiKey) {
  const tenant = new Tenant(stack, {}, apiKey);
  const office = new Office({}, tenant);
  const approve = async (id, title) =>
    office.answer(await office.pending(id, title), { action: 'approve' });
  return { tenant, office, approve, control: tenant.client(DurableRunService) };
}

const childOf = async (tenant, id) =>
  (await tenant.until(id, ({ children }) => children[0])).children[0].id;

function suspended(stack, ids) {
  const query = `select substr(idempotency_key, 1, 36) as id from sys_invocation_status where status = 'suspended'`;
  return eventually(async () => {
    const { rows } = JSON.parse(await stack.restate('POST', '/query', { query }));
    expect(rows.map(({ id }) => id)).toEqual(expect.arrayContaining(ids));
  });
}

/** Gives the exit code, and the problem of each run by its name here. */
async function reconcile(stack, ...flags) {
  const args = ['pipeline', 'reconcile', '--all', '--json', ...flags];
  const { code, stdout } = await runCli(args, { cwd: stack.folder });
  const nameOf = (id) => Object.keys(runs).find((name) => runs[name] === id);
  const found = JSON.parse(stdout).differences.map((each) => [nameOf(each.runId), each.problem]);
  return { code, ...Object.fromEntries(found) };
}

async function cursorOfWatch(tenant, request = {}) {
  const over = new AbortController();
  const news = tenant.client(WatchService).watchEvents(request, { signal: over.signal });
  const { value } = await news[Symbol.asyncIterator]().next();
  over.abort();
  return value.cursor;
}

const cardsOf = (requestId) =>
  cards.received.filter((card) => JSON.stringify(card).includes(requestId));

async function reachEarlierMoment() {
  const { tenant, office } = inside(original);
  [erp, held, cards] = [partner.route(), partner.heldRoute(), partner.route()];
  cursor = await cursorOfWatch(tenant);
  const secret = { name: 'ERP', value: 'open-sesame', hosts: [partner.host] };
  await tenant.client(SecretService).setSecret(secret);
  await office.channels.setChannel({ channel: { name: 'ops', kind: 'webhook', url: cards.url } });
  await office.channels.setStatusSurface({
    status: { surface: { kind: 'webhook', endpoint: 'ops' }, level: 'failures' },
  });
  const pay = nodes.request(erp.url, { headers: { 'x-key': '{{secrets.ERP}}' } });
  const refund = chain(nodes.set('checked', true), approval('last'), pay);
  await tenant.save(refund, { key: 'refund', trigger: 'event.Refund' });
  for (const [key, definition] of Object.entries({
    twice: chain(approval('first'), approval('last')),
    once: chain(approval('last')),
    parent: chain(nodes.child('once'), approval('last')),
    delegates: chain(approval('first'), nodes.child('once')),
    // The wait takes it to Restate.
    sends: chain(nodes.wait(1), nodes.post(held.url)),
    quick: chain(nodes.set('a', 1)),
  })) {
    await tenant.save(definition, { key });
  }
  const neighbour = await Tenant.create(original);
  neighbourKey = neighbour.apiKey;
  await neighbour.save(chain(approval('first'), approval('last')), { key: 'twice' });

  Object.assign(runs, {
    waitingGraph: await tenant.publish('Refund', { total: 5 }),
    waitingCode: await tenant.start('asks'),
    answeredGraph: await neighbour.start('twice'),
    answeredCode: await tenant.start('asks'),
    parent: await tenant.start('parent'),
    delegates: await tenant.start('delegates'),
    watching: await tenant.start('watches'),
    cancelled: await tenant.start('undoes'),
  });
  runs.child = await childOf(tenant, runs.parent);
  await suspended(original, Object.values(runs));
  // No kind of wait may pass for a fault, since the runners also mend unasked.
  expect(await inside(original).control.reconcileRuns({})).toMatchObject({
    compared: 8,
    differences: [],
  });
  Object.assign(runs, {
    killedGraph: await tenant.start('sends'),
    killedCode: await tenant.start('posts', { url: held.url }),
    paused: await tenant.start('sends'),
  });
  await eventually(() => expect(held.received).toHaveLength(3));
  earlier.restate = await copyStoppedRestate(original, fileNamed('earlier.tar.gz'));
  earlier.postgres = await dumpPostgres(original, fileNamed('earlier.dump'));
}

async function reachLaterMoment() {
  const { tenant, office, approve, control } = inside(original);
  const neighbour = inside(original, neighbourKey);
  await Promise.all([
    control.killRun({ id: runs.killedGraph }),
    control.killRun({ id: runs.killedCode }),
    control.pauseRun({ id: runs.paused }),
    neighbour.approve(runs.answeredGraph),
    ...[runs.answeredCode, runs.delegates, runs.child].map((id) => approve(id)),
    tenant.rest('POST /api/events', { type: 'Replied', payload: {}, resources: ['ticket:1'] }),
  ]);
  const cancelling = control.cancelRun({ id: runs.cancelled });
  await neighbour.office.pending(runs.answeredGraph, 'last');
  for (const name of ['answeredCode', 'parent', 'watching', 'cancelled']) {
    await office.pending(runs[name], 'last');
  }
  runs.newChild = await childOf(tenant, runs.delegates);
  await office.pending(runs.newChild);

  const { text } = await tenant.rest('GET /api/pipelines/refund');
  const { nodes: steps } = JSON.parse(text).definition;
  const definition = chain(nodes.post(`${held.url}/new`), ...steps);
  await tenant.rest('PATCH /api/pipelines/refund', { definition });
  runs.newVersion = await tenant.publish('Refund');
  await eventually(() => expect(held.received.at(-1).url).toMatch(/new$/));
  writeFiles(join(original.folder, 'features'), deployedBetween);
  await tenant.ended(await eventually(() => tenant.start('added')));
  later.restate = await copyFrozenRestate(original, fileNamed('later.tar.gz'));

  // What happens from here on is in the stream, and in neither history nor the notifier.
  const locker = new Client(original.dev.databaseUrl).on('error', () => {});
  await locker.connect();
  await locker.query('begin; lock observability.runs, notifier.deliveries in exclusive mode');
  runs.unrecorded = await tenant.start('quick', { total: 7 });
  await control.waitRun({ run: { case: 'runId', value: runs.unrecorded } });
  later.unshown = await office.open({});
  await eventually(async () => {
    const unsent = 'select from executor.jobs union all select from hitl.jobs';
    expect(await original.sql(unsent)).toEqual([]);
  });
  later.postgres = await dumpPostgres(original, fileNamed('later.dump'));
  await cancelling;
  await original.kill();
  await locker.end();
}

beforeAll(async () => {
  await reachEarlierMoment();
  await reachLaterMoment();
  held.release();
  sentBefore = held.received.length;
});

describe('Restate, and then Postgres', () => {
  let stack;
  beforeAll(async () => {
    const backup = { keysOf: original, restate: earlier.restate, postgres: later.postgres };
    stack = await restore(emptyStack(), backup);
  });

  test('waiting approvals can be answered and finish, with their history and secrets', async () => {
    const { tenant, approve } = inside(stack);
    await approve(runs.waitingGraph);
    await approve(runs.waitingCode, 'first');
    await approve(runs.waitingCode, 'last');

    const graph = await tenant.ended(runs.waitingGraph);
    expect(graph).toMatchObject({ status: 'SUCCEEDED', input: { total: 5 } });
    expect(graph.steps).toMatchObject(
      ['set', 'last', 'call'].map((nodeId) => ({ nodeId, status: 'SUCCEEDED' })),
    );
    expect(graph.timeline.map(({ status }) => status).join(' ')).toBe(
      'QUEUED RUNNING WAITING RUNNING SUCCEEDED',
    );
    expect(erp.received).toMatchObject([{ headers: { 'x-key': 'open-sesame' } }]);
    expect(await tenant.ended(runs.waitingCode)).toMatchObject({
      output: ['approve', 'approve'],
      steps: [{ status: 'SUCCEEDED' }, { status: 'SUCCEEDED' }],
    });
  });

  test('what was only in the stream reaches history and people, and no card comes twice', async () => {
    const { tenant, office } = inside(stack);
    expect(await tenant.ended(runs.unrecorded)).toMatchObject({ input: { total: 7 } });
    await eventually(() => expect(cardsOf(later.unshown)).toHaveLength(1));
    await office.drained();
    expect(cardsOf(await office.pending(runs.parent))).toHaveLength(1);
  });

  test('a cursor of the old stream is refused, though the new one has that position', async () => {
    await expect(cursorOfWatch(inside(stack).tenant, { cursor })).rejects.toMatchObject({
      code: Code.OutOfRange,
    });
  });

  test('runs that Restate never heard of are lost, and code that it never heard of runs', async () => {
    const { tenant } = inside(stack);
    expect(await tenant.ended(runs.newVersion)).toMatchObject({
      errorClass: 'lost',
      deadLetter: 'OPEN',
    });
    expect((await tenant.ended(await tenant.start('added'))).output).toBe('new');
    expect((await tenant.ended(runs.newChild)).errorClass).toBe('lost');
  });

  test('a worker that has been away for long is checked before it serves again', async () => {
    const checks = () => stack.output.split('Checked the live runs').length;
    const before = checks();
    await eventually(async () => {
      await stack.sql(`update executor.worker_replicas set seen_at = now() - interval '1 hour'`);
      expect(checks()).toBeGreaterThan(before);
    });
  });

  test("reconciling tells every organization's runs what they have missed", async () => {
    const { tenant, approve, control } = inside(stack);
    const missed = {
      answeredGraph: 'missed_answer',
      answeredCode: 'missed_answer',
      delegates: 'missed_answer',
      parent: 'missed_child',
      watching: 'missed_event',
      child: 'stray',
    };
    const { differences } = await inside(stack, neighbourKey).control.reconcileRuns({});
    expect(differences).toMatchObject([{ runId: runs.answeredGraph }]);
    const asOwner = { cwd: stack.folder, env: { PENSTOCK_API_KEY: neighbourKey } };
    const refused = await runCli(['pipeline', 'reconcile', '--all'], asOwner);
    expect(refused.stderr).toContain("This needs the operator's key");
    expect(await reconcile(stack)).toEqual({ code: 1, ...missed });
    expect(await reconcile(stack, '--apply')).toEqual({ code: 0, ...missed });
    const theirAudit = inside(stack, neighbourKey).tenant.client(AuditService);
    await eventually(async () => {
      const { entries } = await theirAudit.listAuditEntries({ action: 'runs.reconciled' });
      expect(entries).toHaveLength(1);
    });

    await inside(stack, neighbourKey).approve(runs.answeredGraph, 'last');
    const names = ['answeredCode', 'parent', 'watching', 'cancelled', 'delegates'];
    for (const name of names.slice(0, -1)) await approve(runs[name], 'last');
    expect(await Promise.all(names.map((name) => tenant.ended(runs[name])))).toMatchObject([
      { status: 'SUCCEEDED', output: ['approve', 'approve'] },
      { status: 'SUCCEEDED' },
      { status: 'SUCCEEDED', output: ['events', 'approve'] },
      { status: 'CANCELLED' },
      { status: 'FAILED', errorClass: 'lost' },
    ]);
    const theirs = await inside(stack, neighbourKey).tenant.ended(runs.answeredGraph);
    expect(theirs.status).toBe('SUCCEEDED');
    expect((await control.reconcileRuns({})).differences).toEqual([]);
  });

  test('runs that were killed or paused in between have sent nothing more', async () => {
    const { tenant, control } = inside(stack);
    const query = `select substr(idempotency_key, 1, 36) as id, status from sys_invocation_status
      where status <> 'completed'`;
    await eventually(async () => {
      const { rows } = JSON.parse(await stack.restate('POST', '/query', { query }));
      expect(rows).toEqual([{ id: runs.paused, status: 'paused' }]);
    });
    expect(held.received).toHaveLength(sentBefore);
    await control.resumeRun({ id: runs.paused });
    expect((await tenant.ended(runs.paused)).status).toBe('SUCCEEDED');
    sentBefore = held.received.length;
    await stack.stop();
  });
});

test('Postgres, and then Restate: what Postgres never heard of is stopped or lost, and no more', async () => {
  const backup = { keysOf: original, postgres: earlier.postgres, restate: later.restate };
  const stack = await restore(emptyStack(), backup);
  const { tenant, approve } = inside(stack);
  await suspended(stack, [runs.parent, runs.delegates, runs.answeredCode, runs.newChild]);
  expect(await reconcile(stack, '--apply')).toMatchObject({
    answeredGraph: 'lost_request',
    answeredCode: 'lost_request',
    delegates: 'lost_child',
    newChild: 'stray',
  });
  for (const name of ['answeredCode', 'delegates']) {
    expect(await tenant.ended(runs[name])).toMatchObject({ status: 'FAILED', errorClass: 'lost' });
  }
  expect((await tenant.ended(runs.child)).status).toBe('SUCCEEDED');
  expect((await tenant.ended(runs.killedGraph)).status).toBe('KILLED');

  const query = `select status from sys_invocation_status where idempotency_key like '${runs.newVersion}.%'`;
  await eventually(async () =>
    expect(await stack.restate('POST', '/query', { query })).toContain('completed'),
  );
  expect(held.received).toHaveLength(sentBefore);
  // A run of a version that Postgres lacks must not pass for one of a deleted pipeline.
  expect(await stack.sql('select from executor.deleted_pipelines')).toEqual([]);
  await approve(runs.waitingGraph);
  expect((await tenant.ended(runs.waitingGraph)).status).toBe('SUCCEEDED');
  await stack.stop();
});

describe('Postgres alone', () => {
  let stack;
  beforeAll(async () => {
    stack = await restore(emptyStack(), { keysOf: original, postgres: earlier.postgres });
  });

  test('live runs are lost, their requests close, and they can be run again', async () => {
    const { tenant, office, approve, control } = inside(stack);
    const lost = [await tenant.ended(runs.waitingGraph), await tenant.ended(runs.waitingCode)];
    expect(lost).toMatchObject([
      { status: 'FAILED', errorClass: 'lost', deadLetter: 'OPEN' },
      { status: 'FAILED', errorClass: 'lost', deadLetter: null },
    ]);
    await eventually(async () =>
      expect((await office.requests.listRequests({ status: 'PENDING' })).requests).toEqual([]),
    );

    const letters = tenant.client(DeadLetterService);
    const [{ runId }] = (await letters.replayDeadLetters({ runIds: [runs.waitingGraph] })).replays;
    const { run } = await control.resetRun({ id: runs.waitingCode });
    await approve(runId);
    await approve(run.id, 'first');
    await approve(run.id, 'last');
    for (const id of [runId, run.id]) expect((await tenant.ended(id)).status).toBe('SUCCEEDED');
  });

  test('with another encryption key, the registry says so', async () => {
    const wrong = {
      PENSTOCK_ENCRYPTION_KEY: randomBytes(32).toString('base64'),
      PENSTOCK_PORT: '0',
    };
    const registry = stack.serve(['pipeline-registry'], wrong);
    await eventually(() =>
      expect(registry.failure().message).toMatch(/stored under the key \w{8}/),
    );
  });

  test("a copy of its folder opens elsewhere, also after a later release's migrations", async () => {
    const waiting = await inside(stack).tenant.publish('Refund');
    await suspended(stack, [waiting]);
    for (const [schema, table] of Object.entries({
      registry: 'pipelines',
      executor: 'runs',
      hitl: 'requests',
      notifier: 'deliveries',
      observability: 'runs',
    })) {
      await stack.sql(`
        alter table ${schema}.${table} add from_later text not null default '';
        insert into ${schema}.migrations (timestamp, name) values (9e12, 'Later9000000000000')`);
    }
    await stack.stop();

    const moved = emptyStack();
    execFileSync('cp', ['-a', dataOf(stack), dataOf(moved)]);
    const { tenant, approve } = inside(await moved.start());
    await tenant.save(chain(nodes.set('a', 1)));
    await approve(waiting);
    expect((await tenant.ended(waiting)).status).toBe('SUCCEEDED');
    const fresh = await tenant.publish('Refund');
    const request = await new Office({}, tenant).pending(fresh);
    await eventually(() => expect(cardsOf(request)).toHaveLength(1));
    await moved.stop();
  });

  test('a folder of a Postgres that is not installed says which it needs', async () => {
    writeFileSync(join(dataOf(stack), 'postgres/PG_VERSION'), '99\n');
    await expect(stack.start()).rejects.toThrow('needs Postgres 99, which is not installed');
  });
});
