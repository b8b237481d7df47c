import { createHmac } from 'node:crypto';
import { ConfigurationService, WebhookService } from '@penstock/api';
import { chain, eventually, runCli, Tenant, useStack } from '@penstock/test-harness';
import { Webhook } from 'standardwebhooks';

const stack = useStack();
const SECRET = `whsec_${btoa('a secret of some length')}`;
const BEARER = { authorization: `Bearer ${SECRET}` };
const KEEPS_EVENT = chain({
  id: 'keep',
  type: 'transform',
  config: { set: [{ target: 'event', from: '$event' }] },
});

const hmac = (text, secret = SECRET) => createHmac('sha256', secret).update(text).digest('hex');
const nowInSeconds = () => Math.floor(Date.now() / 1000);

async function endpoint(scheme, more = {}) {
  const tenant = await Tenant.create(stack);
  await tenant.save(KEEPS_EVENT, { trigger: 'webhook.received' });
  const settings = { key: 'hook', scheme, secret: SECRET, ...more };
  const { body: made } = await tenant.rest('POST /api/webhooks', settings);
  const post = async (body, headers, query = '') => {
    const response = await fetch(made.url + query, { method: 'POST', body, headers });
    return { status: response.status, ...(await response.json()) };
  };
  const runOf = async ({ id }) => tenant.ended(await tenant.runOfEvent(id));
  const countEvents = async () => {
    const sql = 'select from executor.events where organization_id = $1';
    return (await stack.sql(sql, [tenant.organization.id])).length;
  };
  return { tenant, made, post, runOf, countEvents };
}

async function challenge(url, token) {
  const query = { 'hub.mode': 'subscribe', 'hub.verify_token': token, 'hub.challenge': '123' };
  const response = await fetch(`${url}?${new URLSearchParams(query)}`);
  return response.ok
    ? [response.headers.get('content-type'), await response.text()]
    : response.status;
}

const ANSWERED = ['text/plain; charset=utf-8', '123'];

test.concurrent("$event.query has a delivery's query, without credentials", async () => {
  const { post, runOf } = await endpoint('token');
  const query = '?topic=payment&id=77&tag=a&tag=%C3%A9+b&access_token=t&apiKey=k&key=k&sig=s';
  expect((await runOf(await post('{}', BEARER, query))).output.event.query).toEqual({
    topic: 'payment',
    id: '77',
    tag: ['a', 'é b'],
  });
});

test.concurrent('slack answers a signed challenge, and takes each event once', async () => {
  const { post, runOf, countEvents } = await endpoint('slack');
  const deliver = (body, { at = nowInSeconds(), secret, type = 'application/json' } = {}) =>
    post(body, {
      'content-type': type,
      'x-slack-request-timestamp': String(at),
      'x-slack-signature': `v0=${hmac(`v0:${at}:${body}`, secret)}`,
    });

  const trial = '{"type":"url_verification","challenge":"abc"}';
  expect(await deliver(trial)).toEqual({ status: 200, challenge: 'abc' });
  expect((await deliver(trial, { secret: 'other' })).status).toBe(401);
  expect((await deliver(trial, { at: nowInSeconds() - 360 })).status).toBe(401);
  expect(await countEvents()).toBe(0);

  const event = '{"type":"event_callback","event_id":"Ev1"}';
  const first = await deliver(event);
  expect(await deliver(event, { at: nowInSeconds() + 60 })).toEqual({ status: 202, id: first.id });
  const press = await deliver('payload=%7B%22type%22%3A%22block_actions%22%7D', {
    type: 'application/x-www-form-urlencoded',
  });
  expect((await runOf(press)).input).toEqual({ type: 'block_actions' });
  expect(await countEvents()).toBe(2);
});

test.concurrent(
  'meta answers a challenge with its token, and takes each delivery once',
  async () => {
    const { made, post, runOf, countEvents } = await endpoint('meta', {
      verifyToken: 'open sesame',
    });
    expect(await challenge(made.url, 'open sesame')).toEqual(ANSWERED);
    for (const wrong of ['other', '', SECRET]) expect(await challenge(made.url, wrong)).toBe(401);
    expect(await countEvents()).toBe(0);

    const body = '{"object":"page"}';
    const deliver = (secret) =>
      post(body, { 'x-hub-signature-256': `sha256=${hmac(body, secret)}` });
    expect((await deliver('open sesame')).status).toBe(401);
    const first = await deliver();
    expect(await deliver()).toEqual({ status: 202, id: first.id });
    expect((await runOf(first)).input).toEqual({ object: 'page' });
  },
);

test.concurrent('a verify token is sealed, is not read back, and can be replaced', async () => {
  const { tenant, made } = await endpoint('meta');
  expect(await challenge(made.url, made.verifyToken)).toEqual(ANSWERED);
  const webhooks = tenant.client(WebhookService);
  const { webhook } = await webhooks.getWebhook({ key: 'hook' });
  await webhooks.updateWebhook({ webhook, updateMask: { paths: ['*'] } });
  expect(await challenge(made.url, made.verifyToken)).toEqual(ANSWERED);

  const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
  const args = ['webhook', 'update', 'hook', '--verify-token-file', '-'];
  const { stdout } = await runCli(args, { env, stdin: 'the-next-one\n' });
  await eventually(async () => expect(await challenge(made.url, 'the-next-one')).toEqual(ANSWERED));
  expect(await challenge(made.url, made.verifyToken)).toBe(401);

  const [row] = await stack.sql('select * from registry.webhooks where id = $1', [made.id]);
  const exported = await tenant.client(ConfigurationService).exportConfiguration({});
  const shown = [
    stdout,
    JSON.stringify([webhook.verifyToken, exported]),
    ...Object.values(row),
  ].join();
  expect(shown).not.toMatch(new RegExp(`the-next-one|${made.verifyToken}`));
});

test.concurrent(
  'apply makes a verify token for a new endpoint, and takes none from a file',
  async () => {
    const configuration = (await Tenant.create(stack)).client(ConfigurationService);
    const apply = (more) => {
      const contentJson = JSON.stringify({ kind: 'webhook', key: 'hook', scheme: 'meta', ...more });
      return configuration.applyConfiguration({ files: [{ path: 'hook.json', contentJson }] });
    };
    await expect(apply({ verifyToken: 'x' })).rejects.toThrow('does not belong in a file');
    const [{ url, verifyToken }] = (await apply()).changes;
    expect(await challenge(url, verifyToken)).toEqual(ANSWERED);
  },
);

test.concurrent('no other scheme has a verify token, or answers a GET', async () => {
  const { tenant, made } = await endpoint('github');
  expect(await challenge(made.url, '')).toBe(404);
  const other = { key: 'other', scheme: 'github', verifyToken: 'x' };
  const { body } = await tenant.rest('POST /api/webhooks', other);
  expect(body.violations).toMatchObject([{ path: 'verifyToken' }]);
});

test.concurrent("standard-webhooks takes Svix's header names, with the same ids", async () => {
  const { post } = await endpoint('standard-webhooks');
  const now = new Date();
  const deliver = (prefix, body) =>
    post(body, {
      [`${prefix}-id`]: 'msg_1',
      [`${prefix}-timestamp`]: String(Math.floor(now / 1000)),
      [`${prefix}-signature`]: new Webhook(SECRET).sign('msg_1', now, '{}'),
    });
  const first = await deliver('svix', '{}');
  expect(await deliver('webhook', '{}')).toEqual({ status: 202, id: first.id });
  expect((await deliver('svix', '{"a":1}')).status).toBe(401);
});

const part = (headers, text) =>
  `--B\r\nContent-Disposition: form-data; name="a"\r\n${headers}\r\n${text}\r\n--B--\r\n`;

test.concurrent.each([
  ['application/json; charset=windows-1252', '{"a":"\x80 \x93"}', '€ “'],
  ['application/x-www-form-urlencoded; charset=windows-1252', 'a=%80+%93', '€ “'],
  [
    'multipart/form-data; boundary=B',
    part('Content-Type: text/plain; charset=cp1252\r\n', '\x80'),
    '€',
  ],
  ['multipart/form-data; boundary=B', part('', '\xef\xbf\xbd'), '\ufffd'],
])('a %s body %j is its text', async (type, bytes, a) => {
  const { post, runOf } = await endpoint('token');
  const answer = await post(Buffer.from(bytes, 'latin1'), { ...BEARER, 'content-type': type });
  expect((await runOf(answer)).input).toEqual({ a });
});
