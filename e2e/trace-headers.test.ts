import { rmSync } from 'node:fs';
import { DurableRunService } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  scenario,
  scratchFolder,
  Tenant,
  usePartner,
  useParts,
  writeFiles,
} from '@penstock/test-harness';
import { Outbox, Penstock } from 'penstock/client';
import { Pool } from 'pg';

const { stack, partner } = usePartner();
const keep = useParts();

const TRACE_ID = 'ab'.repeat(16);
const SENT = {
  traceparent: `00-${TRACE_ID}-${'cd'.repeat(8)}-03`,
  tracestate: 'foo@=1,bar="2"',
  baggage: 'user=Am%C3%A9lie;internal,plan=gold',
};
const PASSED_ON = {
  ...SENT,
  traceparent: expect.stringMatching(new RegExp(`^00-${TRACE_ID}-[\\da-f]{16}-03$`)),
};

test.concurrent(
  "a gate passes its caller's trace headers on, but a graph's own baggage wins",
  async () => {
    const tenant = await Tenant.create(stack);
    const { url, received } = partner.route();
    const own = nodes.request(url, { headers: { baggage: 'own=1' } }, 'own');
    const { trigger } = await tenant.save(chain(nodes.request(url), own));
    await tenant.rest(`POST /api/triggers/${trigger}`, { input: {} }, SENT);
    expect(received).toMatchObject([{ headers: PASSED_ON }, { headers: { baggage: 'own=1' } }]);
  },
);

test.concurrent('a durable run and its child pass on those that the client was given', async () => {
  const tenant = await Tenant.create(stack);
  const { url, received } = partner.route();
  const child = await tenant.save(chain(nodes.request(url)));
  const { key } = await tenant.save(chain(nodes.request(url), nodes.child(child.key)));
  const penstock = new Penstock({ url: stack.dev.url, apiKey: tenant.apiKey });
  await tenant.ended((await penstock.startRun(key, {}, SENT)).id);
  expect(received).toMatchObject([{ headers: PASSED_ON }, { headers: PASSED_ON }]);
});

test.concurrent(
  'a code run and its child pass them on, in a fetch that outlasts a 100',
  async () => {
    const tenant = await Tenant.create(stack);
    const erp = partner.route((_, _call, response) => {
      response.writeContinue();
      return { status: 201, body: {} };
    });
    const features = scratchFolder();
    keep({ close: () => rmSync(features, { recursive: true }) });
    const posts = `ctx.run('post', () => post('${erp.url}'), { maxRetryAttempts: 1 })`;
    writeFiles(features, {
      ...scenario('baggage-child', `run: (ctx) => ${posts}`),
      ...scenario(
        'baggage-parent',
        `run: async (ctx) => [await ${posts}, await ctx.serviceClient({ name: 'baggage-child' }).run()]`,
      ),
    });
    await keep(stack.addWorker(tenant, features)).serving();

    const { run } = await tenant
      .client(DurableRunService)
      .startRun({ pipeline: 'baggage-parent', inputJson: '{}' }, { headers: SENT });
    expect((await tenant.ended(run.id)).status).toBe('SUCCEEDED');
    expect(erp.received).toMatchObject([{ headers: PASSED_ON }, { headers: PASSED_ON }]);
  },
);

test.concurrent("an event keeps them on its way through the client's outbox", async () => {
  const tenant = await Tenant.create(stack);
  const { url, received } = partner.route();
  const { type } = await tenant.listen(chain(nodes.request(url)));
  const pool = new Pool({ connectionString: stack.dev.databaseUrl });
  keep({ close: () => pool.end() });
  const penstock = new Penstock({ url: stack.dev.url, apiKey: tenant.apiKey });
  const outbox = keep(new Outbox({ pool, penstock, table: 'baggage_outbox', pollMs: 20 }));
  await outbox.start();
  await outbox.add(pool, { type, payload: {} }, SENT);
  await eventually(() => expect(received).toMatchObject([{ headers: PASSED_ON }]));
});
