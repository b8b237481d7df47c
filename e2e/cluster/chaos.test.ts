// CHAOS_FAULTS, CHAOS_SEED and CHAOS_OVERLAY (demo or production) choose the run.
import { writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RequestService } from '@penstock/api';
import { eventually, Tenant, useModels, useThirdParties, writeFiles } from '@penstock/test-harness';
import { Cluster, deploy, deployWorker, WORKSPACE } from '@penstock/test-harness/cluster';
import { breakDedupe, discrepancies, liveRuns } from '../chaos/audit';
import { Customers } from '../chaos/customers';
import { diceOf } from '../chaos/dice';
import { EagerRuns } from '../chaos/eager-runs';
import { inflict, planFaults } from '../chaos/faults';
import { featuresFor, graphsFor, SLOW_EFFECTS } from '../chaos/pipelines';

const { CHAOS_FAULTS = '10', CHAOS_SEED = '1', CHAOS_OVERLAY = 'demo' } = process.env;
const FAULT_TIMEOUT_MS = 20_000;

const { partner } = useThirdParties();
const models = useModels();
const cluster = new Cluster();
const received = [];
let books;
let prompt;
let customers;

/** The test runner would put a heading over each line of `console.log`. */
const log = (line) => writeSync(2, `${new Date().toISOString().slice(11, 19)} ${line}\n`);

beforeAll(async () => {
  const { url } = partner.route(async ({ headers, body }) => {
    received.push({ ...JSON.parse(body), key: headers['idempotency-key'] });
    if (SLOW_EFFECTS.includes(JSON.parse(body).effect)) await sleep(700);
    return { body: {} };
  });
  ({ prompt } = models.script(({ messages }) =>
    messages.length > 1 ? 'Done' : { calls: [['post', { name: messages[0].text.split(' ')[0] }]] },
  ));
  const { dev, databaseUrl } = await deploy(cluster, CHAOS_OVERLAY);
  const tenant = await Tenant.create({ dev });
  for (const [key, { definition, trigger }] of Object.entries(graphsFor(url))) {
    await tenant.save(definition, { key, trigger });
  }
  writeFiles(join(WORKSPACE.folder, 'pipelines'), { features: null });
  writeFiles(
    join(WORKSPACE.folder, 'pipelines/features'),
    featuresFor(url, models.settings('anthropic')),
  );
  await deployWorker(cluster, tenant, { MODEL_KEY: models.key });
  books = { databaseUrl, tenant, received };
});

afterAll(async () => {
  await customers?.close();
  await cluster.close();
  writeFiles(join(WORKSPACE.folder, 'pipelines'), { features: null });
});

/** Waits until one more gate and one more piece of work have been acknowledged. */
async function served() {
  const [gates, work] = [customers.gates.length, customers.work.length];
  await eventually(() => {
    expect(customers.gates.length).toBeGreaterThan(gates);
    expect(customers.work.length).toBeGreaterThan(work);
  });
}

async function settled() {
  await customers.stopOrdering();
  await eventually(async () => expect(await liveRuns(books.databaseUrl)).toEqual([]));
  await customers.close();
}

test(
  `through ${CHAOS_FAULTS} faults of the seed ${CHAOS_SEED}, all that was acknowledged happens, once`,
  async () => {
    await eventually(async () =>
      expect((await books.tenant.rest('GET /api/pipelines/coded')).status).toBe(200),
    );
    const dice = diceOf(Number(CHAOS_SEED));
    const plan = planFaults(dice, Number(CHAOS_FAULTS));
    customers = new Customers(books.tenant, dice, prompt);
    await served();
    // A cluster of three does without one of its nodes for a while.
    const lost = CHAOS_OVERLAY === 'production' ? ['nats', 'restate'] : [];
    await Promise.all(lost.map((name) => cluster.pods(name)[0].kill()));
    const eagerRuns = new EagerRuns(books.databaseUrl);
    await inflict(
      cluster,
      plan.filter(({ target }) => !lost.includes(target)),
      { log, eagerRuns },
    ).finally(() => eagerRuns.close());

    const since = performance.now();
    await served();
    await settled();
    const settledMs = Math.round(performance.now() - since);
    await eventually(async () => expect(await discrepancies({ ...books, customers })).toEqual([]));
    expect(cluster.faults).toEqual([]);

    const { gates, work, answers, unanswered } = customers;
    const repeats = received.length - new Set(received.map(({ key }) => key)).size;
    log(
      `${gates.length} gates, ${work.length} events and starts, and ${answers.size} answers were acknowledged. ` +
        `${unanswered} calls were not. ${repeats} of ${received.length} requests came again, under their keys. ` +
        `The last run ended ${settledMs} ms after the last fault.`,
    );
  },
  400_000 + Number(CHAOS_FAULTS) * FAULT_TIMEOUT_MS,
);

test('a pod that is cut off gets no answer from Postgres', async () => {
  const [pod] = cluster.pods('hitl');
  const direct = new Tenant(
    { dev: { url: `http://${pod.placement.address}:7400` } },
    {},
    books.tenant.apiKey,
  );
  const list = () => direct.client(RequestService).listRequests({});
  await list();
  const healed = pod.cutOffFor(1500).then(() => 'healed');
  await sleep(500);
  expect(await Promise.race([healed, list()])).toBe('healed');
});

test('with the dedupe broken, the audit fails', async () => {
  await breakDedupe(books.databaseUrl);
  customers = new Customers(books.tenant, { pick: () => 'approved' }, prompt);
  await eventually(() => expect(customers.work).not.toEqual([]));
  await settled();
  expect(await discrepancies({ ...books, customers })).toContainEqual(
    expect.stringContaining('has the runs ["approved","approved"]'),
  );
});
