// What the services do for the console, without a browser.
import { createHmac } from 'node:crypto';
import { EventService, MetricsService, SessionService, WebhookService } from '@penstock/api';
import { chain, eventually, nodes, Office, Tenant, usePeople } from '@penstock/test-harness';

const world = usePeople();
const get = (path, headers) => fetch(world.stack.dev.url + path, { headers, redirect: 'manual' });
const sessionsOf = (token) => new Tenant(world.stack, {}, token).client(SessionService);

test('any view is the one page, under a policy with a new nonce, and its files can be kept', async () => {
  expect((await get('/')).headers.get('location')).toBe('/console/');
  const pages = await Promise.all(['/console', '/console/runs/1?step=2'].map((path) => get(path)));
  const policies = pages.map(({ headers }) => headers.get('content-security-policy'));
  expect(policies[0]).toMatch(/^default-src 'none'; script-src 'self'; /);
  expect(policies.join()).not.toContain('unsafe');
  expect(policies[0]).not.toBe(policies[1]);

  const script = await get(/src="([^"]+)"/.exec(await pages[1].text())[1]);
  expect(Object.fromEntries(script.headers)).toMatchObject({
    'content-encoding': 'gzip',
    'content-type': 'text/javascript',
    'cache-control': expect.stringContaining('immutable'),
  });
  for (const name of ['missing.js', '..%2F..%2Fpenstock.js']) {
    expect((await get(`/console/assets/${name}`)).status).toBe(404);
  }
});

test('a session says where its holder stands', async () => {
  const office = await Office.create(world);
  const { email, signedIn } = await office.hire('Desk');
  expect(await sessionsOf('').getSession({})).toMatchObject({ standings: [], hasIssuer: true });
  await expect(sessionsOf('psk_made_up').getSession({})).rejects.toThrow('unknown or revoked');
  expect((await sessionsOf(signedIn.apiKey).getSession({})).standings).toMatchObject([
    {
      organizationId: office.tenant.organization.id,
      actor: `member:${email}`,
      permissions: ['request:read', 'request:answer'],
    },
  ]);
});

test("a series has every period, and no deleted pipeline's runs", async () => {
  const tenant = await Tenant.create(world.stack);
  const [kept, doomed] = [
    await tenant.save(chain(nodes.atLeast(50))),
    await tenant.save(chain(nodes.atLeast(50))),
  ];
  for (const [{ trigger }, total] of [
    [kept, 10],
    [kept, 60],
    [doomed, 60],
  ]) {
    await tenant.recorded((await tenant.gate(trigger, { total })).body.id);
  }
  await world.stack.sql(
    `update observability.rollups set hour = hour - interval '7 hours' where pipeline_id = $1`,
    [doomed.id],
  );
  const read = () => tenant.client(MetricsService).getRunSeries({ periods: 3, periodHours: 6 });

  const counts = ({ periods }) => periods.map(({ runs }) => `${runs.rejected}/${runs.count}`);
  expect(counts((await read()).total)).toEqual(['0/0', '0/1', '1/2']);
  await tenant.rest(`DELETE /api/pipelines/${doomed.id}`);
  await eventually(async () =>
    expect((await read()).pipelines).toMatchObject([{ pipelineId: kept.id }]),
  );
});

test("an endpoint's deliveries are listed with their runs, to its own organization alone", async () => {
  const tenant = await Tenant.create(world.stack);
  await tenant.save(chain(nodes.set('x', 1)), { key: 'paid', trigger: 'erp.paid' });
  const { webhook, secret } = await tenant.client(WebhookService).createWebhook({
    webhook: {
      key: 'erp',
      scheme: 'hmac-sha256',
      eventTypeField: 'type',
      eventTypePrefix: 'erp.',
    },
  });
  for (const [type, key] of [
    ['paid', secret],
    ['forged', 'wrong'],
    ['other', secret],
  ]) {
    const body = JSON.stringify({ type });
    await fetch(webhook.url, {
      method: 'POST',
      body,
      headers: {
        'content-type': 'application/json',
        'x-signature': createHmac('sha256', key).update(body).digest('hex'),
      },
    });
  }
  const list = (asker, pageToken) =>
    asker
      .client(EventService)
      .listWebhookDeliveries({ webhookId: webhook.id, pageSize: 1, pageToken });

  const first = await list(tenant);
  expect([first, await list(tenant, first.nextPageToken)]).toMatchObject([
    { deliveries: [{ eventType: 'erp.other', runs: [] }] },
    { deliveries: [{ eventType: 'erp.paid', runs: [{ pipelineKey: 'paid' }] }], nextPageToken: '' },
  ]);
  expect((await list(await Tenant.create(world.stack))).deliveries).toEqual([]);
});
