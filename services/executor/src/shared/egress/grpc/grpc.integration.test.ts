import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConnectionService, SecretService } from '@penstock/api';
import { ExactNumber } from '@penstock/json';
import {
  chain,
  ROOT,
  scratchFolder,
  Tenant,
  UNLISTED_ADDRESS,
  useParts,
  useStack,
} from '@penstock/test-harness';
import { startFakeStock, STOCK_PROTO } from '@penstock/test-harness/stock';

const stack = useStack();
const keep = useParts();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const connect = (baseUrl, more) =>
  tenant
    .client(ConnectionService)
    .createConnection({ connection: { name: 'stock', baseUrl, ...more } });

async function startStock(options) {
  const stock = keep(await startFakeStock(options));
  await connect(stock.url);
  return stock;
}

const reserve = (config, more) => ({
  id: 'reserve',
  type: 'grpc-request',
  config: { connection: 'stock', method: 'shop.v1.Stock/Reserve', saveAs: 'held', ...config },
  ...more,
});

test("it calls a method by the server's reflection, and keeps 64-bit integers exact", async () => {
  const stock = await startStock({
    answer: () => ({ reservation_id: '18446744073709551615', state: 'STATE_HELD' }),
  });
  const request = {
    orderId: '{{id}}',
    lines: '{{lines}}',
    notes: { by: 'for {{name}}' },
    until: '2027-03-01T12:00:00Z',
  };
  const input = {
    id: new ExactNumber('9007199254740993'),
    lines: [{ sku: 'A', quantity: 2 }],
    name: 'Zoë "Z"',
  };
  const run = await tenant.run(
    chain(reserve({ request, metadata: { 'X-Store': '{{lines[0].sku}}' } })),
    input,
  );

  expect(run.output.held).toEqual({
    body: { reservationId: '18446744073709551615', isShort: false, state: 'STATE_HELD', note: '' },
    metadata: expect.objectContaining({ 'x-warehouse': 'north' }),
  });
  expect(stock.received).toMatchObject([
    {
      request: {
        order_id: '9007199254740993',
        lines: input.lines,
        notes: { by: 'for Zoë "Z"' },
        until: { seconds: '1803902400' },
      },
      metadata: { 'x-store': 'A', traceparent: expect.stringContaining(run.traceId) },
    },
  ]);
});

test("it calls Penstock's own API, whose reflection is another server's", async () => {
  const hosts = [new URL(stack.dev.url).host];
  await tenant.client(SecretService).setSecret({ name: 'KEY', value: tenant.apiKey, hosts });
  await connect(stack.dev.url, { auth: { secret: 'KEY', scheme: { case: 'bearer', value: {} } } });
  const run = await tenant.run(
    chain(
      reserve({
        method: 'penstock.registry.v1.ConnectionService/GetConnection',
        request: { name: 'stock' },
      }),
    ),
  );
  expect(run).toMatchObject({
    reasons: [],
    output: { held: { body: { connection: { name: 'stock' } } } },
  });
});

test('a secret is sent, and is in no record even if the server echoes it', async () => {
  const echo = ({ metadata }, call) =>
    call === 1
      ? { note: metadata.authorization }
      : { code: 7, details: `Not ${metadata['x-key']}` };
  const stock = keep(await startFakeStock({ answer: echo }));
  await tenant
    .client(SecretService)
    .setSecret({ name: 'KEY', value: 'hush-hush', hosts: [new URL(stock.url).host] });
  await connect(stock.url, { auth: { secret: 'KEY', scheme: { case: 'bearer', value: {} } } });
  const run = await tenant.run(
    chain(reserve(), reserve({ metadata: { 'x-key': '{{secrets.KEY}}' } }, { id: 'again' })),
  );

  expect(stock.received[1].metadata).toMatchObject({
    authorization: 'Bearer hush-hush',
    'x-key': 'hush-hush',
  });
  expect(run).toMatchObject({
    errorClass: 'grpc',
    reasons: ['gRPC /shop.v1.Stock/Reserve answered PERMISSION_DENIED: Not [redacted]'],
  });
  expect(JSON.stringify(run)).not.toContain('hush');
});

test('a descriptor set stands in for reflection, and goes through apply and export as a file', async () => {
  const stock = await startStock({ hasReflection: false, answer: () => ({ is_short: true }) });
  const { trigger } = await tenant.save(chain(reserve({ request: { order_id: 7 } })));
  expect((await tenant.gate(trigger, {})).body.reasons).toEqual([
    expect.stringContaining('Give the connection a descriptor set'),
  ]);

  const [folder, exported] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(folder, 'stock.proto'), readFileSync(STOCK_PROTO));
  execFileSync(join(ROOT, 'node_modules/.bin/buf'), ['build', '-o', 'set.binpb'], { cwd: folder });
  writeFileSync(
    join(folder, 'stock.yaml'),
    `kind: connection\nname: stock\nbaseUrl: ${stock.url}\ndescriptorSetFile: set.binpb\n`,
  );
  expect((await tenant.command(['apply', folder])).stdout).toMatch(
    /\+descriptorSet: \(SHA-256 \w+\)/,
  );
  expect((await tenant.gate(trigger, {})).body.output.held.body.isShort).toBe(true);

  await tenant.command(['export', exported]);
  expect(readFileSync(join(exported, 'connections/stock.binpb'))).toEqual(
    readFileSync(join(folder, 'set.binpb')),
  );
  expect((await tenant.command(['apply', exported])).stdout).toContain('No changes');
  const refused = await tenant.command([
    'connection',
    'set',
    'stock',
    '--base-url',
    stock.url,
    '--descriptor-set',
    STOCK_PROTO,
  ]);
  expect(refused.stderr).toContain('not a whole descriptor set');
});

test.each([
  [{ request: { orderID: 1 } }, 'invalid_value', 'key "orderID" is unknown'],
  [{ request: { orderId: 1.5 } }, 'invalid_value', 'order_id'],
  [{ metadata: { 'x-name': 'Zoë' } }, 'invalid_value', 'only printable ASCII'],
  [{ method: 'shop.v1.Stock/Reserv' }, 'grpc', 'Did you mean "Reserve"?'],
  [{ method: 'shop.v1.Stok/Reserve' }, 'grpc', 'Unknown service "shop.v1.Stok"'],
  [{ method: 'shop.v1.Stock/Watch' }, 'grpc', 'only a unary one'],
])('%j fails as %s, and nothing is sent', async (config, errorClass, reason) => {
  const stock = await startStock();
  expect(await tenant.run(chain(reserve(config)))).toMatchObject({
    errorClass,
    reasons: [expect.stringContaining(reason)],
  });
  expect(stock.received).toEqual([]);
});

test('the egress guard applies', async () => {
  await connect(`http://${UNLISTED_ADDRESS}:9`);
  expect((await tenant.run(chain(reserve()))).errorClass).toBe('egress_denied');
});

test('a durable run retries what may pass, with one idempotency key, and nothing else', async () => {
  const answers = [
    { code: 14 },
    { code: 8 },
    new Promise(() => {}),
    {},
    { code: 5, details: 'No such order' },
  ];
  const stock = await startStock({ answer: (_, call) => answers[call - 1] });
  const retry = { initialMs: 1, maxMs: 1 };
  const run = await tenant.runDurably(
    chain(
      reserve({ timeoutMs: 1500 }, { retry }),
      reserve({ request: { orderId: 2 } }, { id: 'next', retry, onError: 'continue' }),
    ),
  );
  expect(
    run.steps.map(({ attempts }) =>
      attempts.map(({ error }) => error && /[A-Z_]{8,}/.exec(error)[0]),
    ),
  ).toEqual([['UNAVAILABLE', 'RESOURCE_EXHAUSTED', 'DEADLINE_EXCEEDED', null], ['NOT_FOUND']]);
  expect(run.output.held).toMatchObject({
    status: 'NOT_FOUND',
    message: 'No such order',
    body: null,
  });
  expect(
    new Set(stock.received.slice(0, 4).map(({ metadata }) => metadata['idempotency-key'])).size,
  ).toBe(1);
});

test('a server that goes away, in a call or before one, is UNAVAILABLE', async () => {
  const stock = await startStock({ answer: () => new Promise(() => stock.close()) });
  const { trigger } = await tenant.save(chain(reserve()));
  for (let call = 0; call < 2; call++) {
    expect((await tenant.gate(trigger, {})).body.reasons).toEqual([
      expect.stringContaining('answered UNAVAILABLE'),
    ]);
  }
});

test('a test uses a mock, and a backtest the recorded replies', async () => {
  const stock = await startStock({
    answer: (_, call) => (call === 1 ? { is_short: true } : { code: 9, details: 'Closed' }),
  });
  const definition = chain(reserve({ request: { orderId: '{{id}}' } }));
  const { id, trigger } = await tenant.save(definition);
  const tested = async (mocks) =>
    (await tenant.rest(`POST /api/pipelines/${id}/test`, { input: { id: 1 }, mocks })).body;
  expect((await tested({})).errorClass).toBe('not_sent');
  expect((await tested({ reserve: { body: { isShort: true } } })).output.held).toEqual({
    body: { isShort: true },
    metadata: {},
  });
  expect((await tested({ reserve: { status: 'NOT_FOUND' } })).errorClass).toBe('grpc');

  for (const order of [1, 2]) {
    await tenant.recorded((await tenant.gate(trigger, { id: order })).body.id);
  }
  const backtest = async (draft) =>
    (await tenant.rest(`POST /api/pipelines/${id}/backtest`, { definition: draft })).body;
  expect(await backtest(definition)).toMatchObject({ total: 2, changed: 0, undecided: 0 });
  expect(await backtest(chain(reserve()))).toMatchObject({ undecided: 2 });
  expect(stock.received).toHaveLength(2);
});
