import { createHmac } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { WebhookService } from '@penstock/api';
import { printJson } from '@penstock/json';
import { chain, eventually, Tenant, useStack } from '@penstock/test-harness';
import { Webhook } from 'standardwebhooks';

const stack = useStack();
const SECRET = `whsec_${Buffer.from('a secret of some length').toString('base64')}`;
const KEEPS_EVENT = chain({
  id: 'keep',
  type: 'transform',
  config: { set: [{ target: 'event', from: '$event' }] },
});

const hmac = (secret, text, encoding = 'hex') =>
  createHmac('sha256', secret).update(text).digest(encoding);
const seconds = (at) => Math.floor(at / 1000);

/** The headers that each provider's documentation describes. */
const SIGNERS = {
  'standard-webhooks': (body, { secret, id, at }) => ({
    'webhook-id': id,
    'webhook-timestamp': String(seconds(at)),
    'webhook-signature': `v1,b2xk ${new Webhook(secret).sign(id, new Date(at), body)}`,
  }),
  github: (body, { secret, id }) => ({
    'x-hub-signature-256': `sha256=${hmac(secret, body)}`,
    'x-github-delivery': id,
  }),
  stripe: (body, { secret, at }) => ({
    'stripe-signature': `t=${seconds(at)},v1=00,v1=${hmac(secret, `${seconds(at)}.${body}`)},v0=00`,
  }),
  'hmac-sha256': (body, { secret, id }) => ({
    'x-signature': hmac(secret, body),
    'idempotency-key': id,
  }),
  token: (_, { secret, id }) => ({ authorization: `Bearer ${secret}`, 'idempotency-key': id }),
};

let tenant;
let graph;

beforeEach(async () => {
  tenant = await Tenant.create(stack);
  graph = await tenant.save(KEEPS_EVENT, { trigger: 'webhook.received' });
});

async function endpoint(scheme, more = {}) {
  const { status, body: made } = await tenant.rest('POST /api/webhooks', {
    key: 'hook',
    scheme,
    secret: SECRET,
    ...more,
  });
  expect(status).toBe(201);
  const post = async (body, headers) => {
    const response = await fetch(made.url, {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/json', ...headers },
    });
    return { status: response.status, ...(await response.json()) };
  };
  const sign = (body, facts) =>
    SIGNERS[scheme](body, { secret: SECRET, id: 'd-1', at: Date.now(), ...facts });
  return { made, post, sign, deliver: (body, facts) => post(body, sign(body, facts)) };
}

const runOf = async ({ id }) => tenant.ended(await tenant.runOfEvent(id));

const countRuns = async () =>
  (
    await stack.sql('select from executor.runs where organization_id = $1', [
      tenant.organization.id,
    ])
  ).length;

const BEARER = { authorization: `Bearer ${SECRET}` };

describe.each(Object.keys(SIGNERS))('%s', (scheme) => {
  const BODY = '{ "id": "d-1", "note": "é", "n": 9007199254740993 }';

  test('one delivery sent ten times at once is one run, which keeps no credential', async () => {
    const hook = await endpoint(scheme);
    const headers = { ...hook.sign(BODY), 'x-region': 'eu', cookie: 'a=b', 'x-access-key': 'k' };
    const answers = await Promise.all(Array.from({ length: 10 }, () => hook.post(BODY, headers)));
    expect(answers).toEqual(Array.from({ length: 10 }, () => ({ status: 202, id: answers[0].id })));
    expect(await countRuns()).toBe(1);

    const run = await runOf(answers[0]);
    expect([printJson(run.input), run.startedBy]).toEqual([
      '{"id":"d-1","note":"é","n":9007199254740993}',
      'webhook:hook',
    ]);
    expect(run.output.event.headers['x-region']).toBe('eu');
    expect(Object.keys(run.output.event.headers).join()).not.toMatch(
      /signature|authorization|cookie|access-key/,
    );
    expect(hook.made).not.toHaveProperty('secret');
  });

  test('with one byte changed, another secret or no proof, it gets 401 and starts nothing', async () => {
    const hook = await endpoint(scheme);
    const changed =
      scheme === 'token'
        ? hook.deliver(BODY, { secret: `${SECRET}x` })
        : hook.post(BODY.replace('3', '4'), hook.sign(BODY));
    const answers = [
      await changed,
      await hook.deliver(BODY, { secret: 'whsec_b3RoZXI=' }),
      await hook.post(BODY, {}),
    ];
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 401]);
    expect(await countRuns()).toBe(0);
  });
});

test.each(['standard-webhooks', 'stripe'])(
  '%s refuses a timestamp that is far from now',
  async (scheme) => {
    const hook = await endpoint(scheme);
    const statusAt = async (minutes) =>
      (await hook.deliver('{}', { at: Date.now() + minutes * 60_000 })).status;
    expect([await statusAt(-6), await statusAt(6), await statusAt(-4)]).toEqual([401, 401, 202]);
  },
);

test("GitHub's own test vector passes", async () => {
  const hook = await endpoint('github', { secret: "It's a Secret to Everybody" });
  const signature = 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17';
  expect(
    (await runOf(await hook.post('Hello, World!', { 'x-hub-signature-256': signature }))).input,
  ).toEqual({ body: 'Hello, World!' });
});

test('a signature is of the bytes, and may be base64 in a named header, which is not kept', async () => {
  const hook = await endpoint('hmac-sha256', { header: 'X-Shop-Mac' });
  const [bytes, other] = [Buffer.from([0xff, 1]), Buffer.from([0xfe, 1])];
  const headers = { 'x-shop-mac': hmac(SECRET, bytes, 'base64') };
  expect((await hook.post(other, headers)).status).toBe(401);
  const run = await runOf(await hook.post(bytes, headers));
  expect(run.input).toEqual({ body: '/wE=', encoding: 'base64' });
  expect(run.output.event.headers).not.toHaveProperty('x-shop-mac');
});

test('{} sent twice with no id is two runs, and an id counts for its endpoint alone', async () => {
  const [one, two] = [
    await endpoint('token'),
    await endpoint('token', { key: 'two', deliveryIdField: 'meta.n' }),
  ];
  await Promise.all([one.post('{}', BEARER), one.post('{}', BEARER)]);
  expect(await countRuns()).toBe(2);
  await one.deliver('{}', { id: '5' });
  for (const body of ['{"meta":{"n":5}}', '{"meta":{"n":"5"}}']) await two.post(body, BEARER);
  expect(await countRuns()).toBe(4);
});

test.each([
  [
    'application/x-www-form-urlencoded',
    'a=1+2&b=%C3%A9&b=x&__proto__=p',
    '{"a":"1 2","b":["é","x"],"__proto__":"p"}',
  ],
  ['application/x-www-form-urlencoded', '{"sent":"by curl"}', '{"sent":"by curl"}'],
  ['application/x-www-form-urlencoded', 'name=Jos%E9', '{"body":"name=Jos%E9"}'],
  ['application/json', '\ufeff{"a":1}\r\n', '{"a":1}'],
  ['application/x-www-form-urlencoded; charset=ISO-8859-1', 'name=Jos%E9', '{"name":"José"}'],
  [
    'multipart/form-data; boundary=B',
    [
      '--B\r\nContent-Disposition: form-data; name="a"\r\n\r\né',
      '--B\r\nContent-Disposition: form-data; name="f"; filename="f.txt"\r\nContent-Type: text/plain\r\n\r\nhi',
      '--B--\r\n',
    ].join('\r\n'),
    '{"a":"é","f":{"filename":"f.txt","type":"text/plain","body":"aGk=","encoding":"base64"}}',
  ],
  ['multipart/form-data; boundary=B', 'broken', '{"body":"broken"}'],
  ['application/json', '[1]', '{"body":[1]}'],
  ['application/json', '{"cut": ', '{"body":"{\\"cut\\": "}'],
  ['application/json', '', '{"body":""}'],
  ['text/xml; charset=iso-8859-1', Buffer.from('<a>é</a>', 'latin1'), '{"body":"<a>é</a>"}'],
])('a %s body %j becomes a payload', async (type, body, payload) => {
  const hook = await endpoint('token');
  expect(
    printJson((await runOf(await hook.post(body, { ...BEARER, 'content-type': type }))).input),
  ).toBe(payload);
});

test('the event type is fixed, or read under a prefix, so a sender cannot choose its trigger', async () => {
  for (const trigger of ['order.post', 'event.OrderConfirmed', 'erp.paid', 'erp.order.post']) {
    await tenant.save(KEEPS_EVENT, { trigger });
  }
  const triggerOf = async (settings, body, headers) => {
    const hook = await endpoint('token', { key: `hook-${await countRuns()}`, ...settings });
    return (await runOf(await hook.post(body, { ...BEARER, ...headers }))).trigger;
  };
  const byField = { eventTypeField: 'type', eventTypePrefix: 'erp.' };
  expect(await triggerOf({ eventType: 'OrderConfirmed' }, '{}')).toBe('event.OrderConfirmed');
  expect(await triggerOf({ eventType: 'erp.paid' }, '{"type":"other"}')).toBe('erp.paid');
  expect(await triggerOf(byField, '{"type":"order.post"}')).toBe('erp.order.post');
  expect(await triggerOf(byField, '{}')).toBe(graph.trigger);
  expect(
    await triggerOf({ eventTypeHeader: 'X-Kind', eventTypePrefix: 'erp.' }, '{}', {
      'x-kind': 'paid',
    }),
  ).toBe('erp.paid');
});

test('after a rotation both secrets work until the overlap ends, and neither is stored in the clear', async () => {
  const hook = await endpoint('github');
  const rotate = (overlap) =>
    tenant
      .client(WebhookService)
      .rotateWebhookSecret({ key: 'hook', overlap, idempotencyKey: `k${overlap?.seconds}` });
  const statuses = (...secrets) =>
    Promise.all(secrets.map(async (secret) => (await hook.deliver('{}', { secret })).status));
  const second = (await rotate()).secret;
  await eventually(async () => expect(await statuses(SECRET, second)).toEqual([202, 202]));
  expect((await rotate()).secret).toBe('');
  const third = (await rotate({ seconds: 1n })).secret;
  await eventually(async () =>
    expect(await statuses(SECRET, second, third)).toEqual([401, 401, 202]),
  );

  const rows = [
    ...(await stack.sql('select * from registry.webhooks')),
    ...(await stack.sql('select * from registry.idempotent_calls')),
  ];
  expect(rows.flatMap((row) => Object.values(row)).join()).not.toContain('whsec_');
  await tenant.client(WebhookService).deleteWebhook({ key: 'hook' });
  await eventually(async () => expect(await statuses(third)).toEqual([404]));
});

test.each([
  [{ scheme: 'none' }, 'scheme'],
  [{ scheme: 'standard-webhooks', secret: 'not base64!' }, 'secret'],
  [{ scheme: 'token', secret: 'pasted\n' }, 'secret'],
  [{ scheme: 'token', eventTypeField: 'type', eventTypePrefix: 'pipeline:' }, 'eventTypePrefix'],
  [{ scheme: 'token', deliveryIdField: '{{id}}' }, 'deliveryIdField'],
  [{ scheme: 'github', header: 'X-Other' }, 'header'],
  [{ scheme: 'token', eventTypeField: 'type' }, 'eventTypePrefix'],
  [{ scheme: 'token', eventTypeField: 'type', eventTypePrefix: 'erp' }, 'eventTypePrefix'],
])('an endpoint with %j is refused', async (settings, path) => {
  const answer = await tenant.rest('POST /api/webhooks', { key: 'hook', ...settings });
  expect(answer).toMatchObject({ status: 400, body: { violations: [{ path }] } });
});

test('a compressed body is signed as it was sent, and read within the limit', async () => {
  const hook = await endpoint('github');
  const send = (bytes) => hook.post(bytes, { ...hook.sign(bytes), 'content-encoding': 'gzip' });
  expect((await runOf(await send(gzipSync('{"a":1}')))).input).toEqual({ a: 1 });
  expect((await send(gzipSync(Buffer.alloc(50_000_000)))).status).toBe(413);
  expect((await send(Buffer.from('{}'))).status).toBe(400);
});

test('a delivery that is too large or too deep is refused with its limit', async () => {
  const hook = await endpoint('token');
  expect(await hook.post('x'.repeat(5_000_000), BEARER)).toMatchObject({
    status: 413,
    message: expect.stringContaining('4 MiB'),
  });
  expect(await hook.post('['.repeat(200), BEARER)).toMatchObject({
    status: 400,
    message: expect.stringContaining('128'),
  });
});
