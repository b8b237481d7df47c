import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { VariableService } from '@penstock/api';
import {
  chain,
  cleanEnv,
  eventually,
  Office,
  runCli,
  scenario,
  Tenant,
  useThirdParties,
  writeFiles,
} from '@penstock/test-harness';
import {
  allows,
  Cluster,
  credentials,
  deployWorker,
  GO_CLIENT,
  pythonClient,
  renderWith,
  WORKSPACE,
} from '@penstock/test-harness/cluster';
import { Penstock } from '../../examples/clients/node/penstock.js';
import { expectQueriesToFind } from './monitoring';

const execute = promisify(execFile);
const SERVICES = ['pipeline-registry', 'observability', 'hitl', 'notifier', 'runner', 'gate'];
const INSIDE = {
  gate: 'gate-headless.penstock.svc.cluster.local:7400',
  runner: 'runner-headless.penstock.svc.cluster.local:7400',
};

const world = useThirdParties();
const cluster = new Cluster();
let secret;
let office;
let tenant;
let payments;
let client;
let newGate;

const serverOf = ({ apiKey }) => ({ PENSTOCK_URL: 'https://localhost', PENSTOCK_API_KEY: apiKey });
async function penstock(...args) {
  const { code, stderr } = await runCli(args, { env: serverOf(tenant) });
  if (code !== 0) throw new Error(stderr);
}

beforeAll(async () => {
  secret = await credentials();
  // Third parties are on loopback here, which is the one address that the manifests are told of.
  const literals = ['PENSTOCK_EGRESS_ALLOW=127.0.0.1'];
  const configMapGenerator = [{ name: 'penstock', behavior: 'merge', literals }];
  // Twelve processes share these few connections, and run their migrations over them too.
  const pooling = {
    op: 'add',
    path: '/spec/template/spec/containers/0/env/-',
    value: { name: 'PGBOUNCER_POOL_SIZE', value: '8' },
  };
  const patches = [
    { target: { kind: 'StatefulSet', name: 'postgres' }, patch: JSON.stringify([pooling]) },
  ];
  await cluster.apply([...renderWith('overlays/demo', { configMapGenerator, patches }), secret]);

  const dev = { url: 'https://localhost', operatorKey: secret.stringData.PENSTOCK_OPERATOR_KEY };
  office = await (await Office.create({ ...world, stack: { dev } })).connect({ receive: '' });
  ({ tenant } = office);
  payments = world.partner.route();
  await tenant.client(VariableService).setVariable({ name: 'PAYMENTS_URL', value: payments.url });
  await penstock('pipeline', 'save', 'examples/refunds/refund-graph.yaml');
  await penstock('apply', 'examples/clients/pipelines');

  // It connects before there is a third gate.
  client = new Penstock({ ...INSIDE, apiKey: (await tenant.withKey({ role: 'caller' })).apiKey });
  await Promise.all([gateThatAnswers(), gateThatAnswers()]);
  newGate = await cluster.addReplica('gate');

  cpSync('examples/refunds/features', join(WORKSPACE.folder, 'pipelines/features'), {
    recursive: true,
  });
  const looking = `run: async (ctx) => [(await sdk.callTool(ctx, 'run_list')).success, (await sdk.callTool(ctx, 'doctor_check')).success]`;
  writeFiles(
    join(WORKSPACE.folder, 'pipelines/features'),
    scenario('looks', looking, { frontmatter: 'tools: [run_list, doctor_check]' }),
  );
  await deployWorker(cluster, tenant, { PAYMENTS_URL: payments.url });
});

afterAll(async () => {
  client?.close();
  await cluster.close();
});

function gateThatAnswers() {
  return new Promise((resolve, reject) => {
    const request = { trigger: 'quote.pre', inputJson: '{}' };
    const call = client.gate.runGate(request, client.metadata, (error) =>
      error ? reject(error) : resolve(call.getPeer()),
    );
  });
}

const refund = (pipeline, orderId, amount) =>
  tenant.start(pipeline, { orderId, amount, askedBy: 'desk@example.com' });

test('behind PgBouncer in transaction mode, the orders example tells its whole story', async () => {
  const { stdout } = await execute(process.execPath, ['dist/orders/story.js'], {
    env: {
      ...cleanEnv(),
      ...serverOf(await Tenant.create(tenant.stack)),
      ORDERS_DATABASE_URL: secret.stringData.PENSTOCK_DATABASE_URL,
    },
  });
  expect(stdout).toMatch(
    /The minimum order is 5000 cents[^]*The ERP books SO-1001[^]*Shipped under INV-[^]*cancels SO-1002/,
  );
});

describe('the refunds example', () => {
  const finance = [];
  beforeAll(async () => {
    for (const name of ['First', 'Second']) {
      finance.push(await office.hire(name, { groups: ['finance'] }));
    }
  });

  test.each(['refund', 'refund-graph'])(
    '%s is approved in Slack and by mail, and paid',
    async (pipeline) => {
      const [{ slackUserId }, { email }] = finance;
      const orderId = randomUUID();
      const runId = await eventually(() => refund(pipeline, orderId, 812.5));
      const card = () => world.slack.in(slackUserId).find(({ text }) => text.includes(orderId));
      const mail = () => world.mail.to(email).find(({ subject }) => subject.includes(orderId));
      await eventually(() => expect([card(), mail()]).not.toContain(undefined));

      await world.slack.press(office.slackUrl, card(), 'Approve', slackUserId);
      const [link] = /https:[^\s)]+/.exec(mail().text);
      expect((await fetch(link, { method: 'POST', body: 'button=0' })).status).toBe(200);
      expect(await tenant.ended(runId)).toMatchObject({ status: 'SUCCEEDED' });
      expect(payments.received.filter(({ body }) => body.includes(orderId))).toHaveLength(1);
    },
  );
});

describe.each([
  ['inside the cluster', { PENSTOCK_GATE: INSIDE.gate, PENSTOCK_RUNNER: INSIDE.runner }],
  [
    'through the Ingress',
    { PENSTOCK_GATE: 'localhost', PENSTOCK_RUNNER: 'localhost', PENSTOCK_TLS: 'true' },
  ],
])('%s', (_, addresses) => {
  test.each([
    ['node', process.execPath, ['main.js']],
    ['python', 'python3', ['main.py']],
    ['go', GO_CLIENT, []],
  ])('the example client in %s runs', async (language, program, args) => {
    const { stdout } = await execute(program, args, {
      cwd: `examples/clients/${language}`,
      env: {
        ...pythonClient(),
        ...addresses,
        PENSTOCK_API_KEY: (await tenant.withKey({ role: 'caller' })).apiKey,
        GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: process.env.NODE_EXTRA_CA_CERTS,
        SSL_CERT_FILE: process.env.NODE_EXTRA_CA_CERTS,
      },
    });
    expect(stdout).toBe(
      'Refused: Quotes start at 50, and this one is 20\nRUN_STATUS_SUCCEEDED: 96 with tax\n',
    );
  });
});

test("a worker's built-in tools read history and the registry, though it reaches only the runner", async () => {
  const id = await eventually(() => tenant.start('looks'));
  expect((await tenant.ended(id)).output).toEqual([true, true]);
});

test('Telegram is polled, since it cannot call localhost', async () => {
  const { channels } = await office.channels.listChannels({});
  expect(channels.find(({ kind }) => kind === 'telegram').receive).toBe('polling');
});

test("a runner that gets a gate's call says that no gate is ready, and not that there is none", async () => {
  const response = await fetch(`http://${INSIDE.runner}/api/triggers/quote.pre`, {
    method: 'POST',
  });
  expect([response.status, (await response.json()).code]).toEqual([503, 'UNAVAILABLE']);
});

test('the Ingress leads to the console, which is in the image', async () => {
  expect(await (await fetch('https://localhost/')).text()).toContain('<title>Penstock</title>');
});

test('the Ingress does not pass on what is for the inside', async () => {
  for (const path of [
    '/metrics',
    '/readyz',
    '/penstock.registry.v1.DirectoryService/PollChanges',
  ]) {
    expect(await (await fetch(`https://localhost${path}`)).json()).toMatchObject({
      message: 'The service did not answer. Try again.',
    });
  }
});

test('everything that the alerts and the dashboard ask for is there', async () => {
  const failing = {
    id: 'fail',
    type: 'http-request',
    config: { method: 'GET', url: 'http://127.0.0.1:1' },
  };
  await tenant.run(chain(failing));
  const scrape = async ({ placement }) =>
    (await fetch(`http://${placement.address}:7400/metrics`)).text();
  const pages = await Promise.all(SERVICES.flatMap((name) => cluster.pods(name)).map(scrape));
  expectQueriesToFind(pages.join('\n'));
});

test('a new replica gets traffic from a client that was connected before it', async () => {
  // Until its connections reach their maximum age.
  while (!(await gateThatAnswers()).startsWith(`${newGate.placement.address}:`)) await sleep(200);
  expect(await newGate.terminate()).toBe('exit code 0');
});

test('restarting every service in turn fails no call, and loses no run', async () => {
  const outcomes = [];
  const refunded = [];
  let isRestarting = true;
  async function steadily(call) {
    // oxlint-disable-next-line no-unmodified-loop-condition -- the test ends it
    while (isRestarting) {
      outcomes.push(await call().catch((error) => error.message));
      await sleep(20);
    }
  }
  const ask = async () => (await client.askGate('quote.pre', { total: 80 })).verdict;
  const running = (pipeline) => async () => {
    const orderId = randomUUID();
    const runId = await client.startRun(
      pipeline,
      { orderId, amount: 20, askedBy: 'desk@example.com' },
      orderId,
    );
    refunded.push({ orderId, runId });
    const { status, reasons } = await client.waitRun(runId);
    await sleep(200);
    return [status, ...reasons].join(' ');
  };
  const loops = [ask, ask, running('refund'), running('refund-graph')].map(steadily);
  const python = execute(
    'python3',
    ['e2e/cluster/load.py', INSIDE.gate, INSIDE.runner, tenant.apiKey],
    { env: pythonClient() },
  );

  const endings = [];
  try {
    for (const name of [...SERVICES, 'worker']) endings.push(...(await cluster.restart(name)));
  } finally {
    isRestarting = false;
    python.child.stdin.end();
    await Promise.all(loops);
  }

  const good = new Set(['VERDICT_ALLOWED', 'RUN_STATUS_SUCCEEDED']);
  expect(new Set(outcomes)).toEqual(good);
  expect(new Set(JSON.parse((await python).stdout))).toEqual(good);
  expect(endings).toEqual(Array(14).fill('exit code 0'));
  for (const { orderId, runId } of refunded) {
    expect((await tenant.ended(runId)).status).toBe('SUCCEEDED');
    expect(payments.received.filter(({ body }) => body.includes(orderId))).toHaveLength(1);
  }
});

test('no pod would have been restarted, and the policies allow every call that was seen', () => {
  expect(cluster.faults).toEqual([]);
  const calls = [...cluster.traffic.calls];
  expect(
    calls.filter(([, call]) => !allows(cluster.manifests, call)).map(([name]) => name),
  ).toEqual([]);
  expect(calls.map(([name]) => name)).toEqual(
    expect.arrayContaining([
      ...SERVICES.flatMap((name) => [
        `${name} > postgres:5432`,
        `${name} > nats:4222`,
        `${name} > jaeger:4318`,
      ]),
      'gate > pipeline-registry:7400',
      'runner > notifier:7400',
      'runner > hitl:7400',
      'runner > restate:9070',
      'runner > outside',
      'notifier > hitl:7400',
      'notifier > outside',
      'hitl > restate:8080',
      'restate > runner:7401',
      'restate > worker:7402',
      'worker > runner:7400',
      'worker > outside',
    ]),
  );
});
