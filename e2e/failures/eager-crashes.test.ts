// A second runner accepts runs and executes them eagerly. It is killed or frozen at each point of
// those runs, and the stack's own runner hands them to Restate.
import { chain, eventually, nodes, SEEDED, Tenant, usePartner } from '@penstock/test-harness';
import fc from 'fast-check';
import { Client } from 'pg';

const { stack, partner } = usePartner({ own: true });

/** Holding one of these advisory locks stops every eager run at that point. */
const LOCKS = { commit: 1, release: 2 };
let sql;

beforeAll(async () => {
  sql = new Client(stack.dev.databaseUrl);
  await sql.connect();
  await sql.query(`
    create function public.stop() returns trigger language plpgsql as
      'begin perform pg_advisory_xact_lock_shared(tg_argv[0]::int); return new; end';
    create trigger stop before insert on executor.eager_entries
      for each row execute function public.stop(${LOCKS.commit});
    create trigger stop before update on executor.runs
      for each row when (old.stage = 'eager' and new.stage is distinct from 'eager')
      execute function public.stop(${LOCKS.release})`);
});
afterAll(() => sql.end());

const REQUESTS = [0, 1, 2];
const BLOCKED = `from pg_locks where locktype = 'advisory' and not granted`;

/** Starts a run of three requests, and resolves once the partner is holding the reply to one of them. */
async function startHeld(tenant, { heldAt, status, pureSteps }) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const routes = REQUESTS.map((index) =>
    partner.route(async (_, call) => {
      if (index !== heldAt || call > 1) return { body: { index } };
      await released;
      return { status, body: { index } };
    }),
  );
  const line = REQUESTS.flatMap((index) => [
    ...Array.from({ length: pureSteps[index] }, (_, n) => nodes.set('n', n, `set-${index}-${n}`)),
    {
      ...nodes.post(routes[index].url, { at: '{{$now}}' }, `post-${index}`),
      retry: { initialMs: 1 },
    },
  ]);
  const id = await tenant.start((await tenant.save(chain(...line))).key);
  await eventually(() => expect(routes[heldAt].received).toHaveLength(1));
  return { id, routes, release, heldAt, status, nodeIds: line.map((node) => node.id) };
}

const committedCount = async ({ id }) =>
  (await sql.query('select from executor.eager_entries where run_id = $1', [id])).rowCount;

/** Lets the partner answer, and resolves once the runner is stuck at the lock. */
async function advanceTo(lock, runs) {
  await sql.query('select pg_advisory_lock($1)', [lock]);
  for (const run of runs) run.release();
  await eventually(async () => expect((await sql.query(`select ${BLOCKED}`)).rowCount).toBe(1));
  for (const run of lock === LOCKS.release ? runs : []) {
    await eventually(async () => expect(await committedCount(run)).toBe(run.heldAt + 1));
  }
}

async function expectWhole(tenant, run) {
  const { status, steps } = await tenant.ended(run.id);
  expect([status, steps.map(({ nodeId }) => nodeId)]).toEqual(['SUCCEEDED', run.nodeIds]);
  const { rows } = await sql.query('select part from observability.run_parts where run_id = $1', [
    run.id,
  ]);
  const told = rows.flatMap(({ part }) => JSON.parse(part).steps ?? []);
  expect(told.filter((step) => step.status === 'SUCCEEDED')).toHaveLength(run.nodeIds.length);

  for (const [index, route] of run.routes.entries()) {
    // Only the held request is sent again: if its reply was a 503, or if that was not committed.
    const isRepeated = index === run.heldAt && (run.status === 503 || run.committed <= index);
    expect([index, route.received.length]).toEqual([index, isRepeated ? 2 : 1]);
    expect(new Set(route.keys()).size).toBe(1);
  }
}

const EVERY_REQUEST = REQUESTS.map((heldAt) => ({ heldAt, status: 200 }));
const HANDOVERS = REQUESTS.map((heldAt) => ({ heldAt, status: 503 }));
const END = [{ heldAt: 2, status: 200 }];

/** `isRolledBack` says that Postgres does not finish the statement which is under way. */
const POINTS = [
  ['during a request', { runs: EVERY_REQUEST }],
  ['before a commit', { runs: EVERY_REQUEST, lock: LOCKS.commit, isRolledBack: true }],
  ['after a commit', { runs: EVERY_REQUEST, lock: LOCKS.commit }],
  ['in a handover', { runs: HANDOVERS, lock: LOCKS.release, isRolledBack: true }],
  ['in its end', { runs: END, lock: LOCKS.release, isRolledBack: true }],
];

const pureSteps = fc.sample(fc.array(fc.nat(3), { minLength: 3, maxLength: 3 }), {
  ...SEEDED,
  numRuns: 30,
});

describe.each(['SIGKILL', 'SIGSTOP'])('after %s', (signal) => {
  test.each(POINTS)('%s, no committed effect is repeated', async (_, point) => {
    const tenant = await Tenant.create(stack);
    const victim = await stack.addRunner();
    const caller = new Tenant({ dev: victim }, tenant.organization, tenant.apiKey);
    const runs = [];
    for (const run of point.runs) {
      runs.push(await startHeld(caller, { ...run, pureSteps: pureSteps.pop() }));
    }

    if (point.lock) await advanceTo(point.lock, runs);
    process.kill(victim.child.pid, signal);
    if (point.isRolledBack) await sql.query(`select pg_terminate_backend(pid, 5000) ${BLOCKED}`);
    await sql.query('select pg_advisory_unlock_all()');
    // Taking the lock again waits for the statement that was blocked.
    await sql.query('select pg_advisory_xact_lock($1)', [LOCKS.commit]);
    for (const run of runs) {
      run.committed = await committedCount(run);
      run.release();
    }
    for (const run of runs) await expectWhole(tenant, run);
    if (signal === 'SIGKILL') return;

    // The runner wakes with replies in hand, and stops once it has done all that it still can.
    process.kill(victim.child.pid, 'SIGCONT');
    await victim.child.close();
    for (const run of runs) {
      await expectWhole(tenant, run);
      expect(await committedCount(run)).toBe(0);
    }
  });
});
