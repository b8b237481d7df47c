import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ConnectionService,
  ScheduleService,
  SecretService,
  VariableService,
  WebhookService,
} from '@penstock/api';
import { parse } from 'yaml';
import { scenario, type Files } from '../features';
import { chain, nodes } from '../graphs';
import { Office } from '../office';
import { ROOT } from '../paths';
import { Tenant } from '../tenant';
import type { World } from '../world';

const ORDERS = 200;
const COUNTRIES = ['BR', 'BR', 'DE', 'BR', 'US'];

/** For the stack's own worker. */
export const SHOP_FEATURES: Files = {
  ...scenario(
    'onboard-supplier',
    `run: sdk.withInputSchema.service(
       z.object({ supplier: z.string().min(2), country: z.enum(['BR', 'DE', 'US']), checkUrl: z.string().optional() }),
       async (ctx, { supplier, checkUrl }) => {
         await ctx.run('look-up-registry', () => ({ supplier, isRegistered: true }));
         await ctx.run('check-sanctions', () => (checkUrl ? post(checkUrl) : { hits: 0 }));
         await sdk.awaitApproval(ctx, { title: 'Take on ' + supplier + ' as a supplier?', message: 'It is registered, and on no sanctions list.' });
         const terms = await sdk.requestInput(ctx, {
           title: 'Payment terms for ' + supplier,
           inputSchema: z.object({
             iban: z.string().min(15).meta({ title: 'IBAN' }),
             netDays: z.int().min(7).max(90).describe('How long after an invoice we pay.'),
             currency: z.enum(['EUR', 'USD', 'BRL']),
           }),
         });
         return terms;
       })`,
    { frontmatter: 'name: Onboard a supplier' },
  ),
  ...scenario('sync-stock', 'run: async () => 1'),
  'sync-stock/sync-stock.pipeline.ts': "import './warehouse';",
};

function orderNumber(index: number) {
  const country = COUNTRIES[index % COUNTRIES.length];
  const customer = {
    name: `Customer ${index % 23}`,
    ...(index % 19 !== 2 && { taxId: `T${7000 + index}` }),
  };
  const items = [1, 2, 3].map((line) => ({ sku: `A-${line}`, quantity: line, unitCents: 1250 }));
  return { id: 1000 + index, totalAmount: 30 + ((index * 37) % 400), country, customer, items };
}

/** Fills the organization `demo` with some of everything, as a shop would have it. */
export async function seedShop(world: World) {
  const tenant = Tenant.demo(world.stack);
  const office = new Office(world, tenant);
  const save = async (file: string) =>
    tenant.rest('POST /api/pipelines', parse(readFileSync(join(ROOT, file), 'utf8')));
  const erp = world.partner.route(({ body }, call) => {
    if (body.includes('Customer 2"')) {
      return { status: 422, body: { error: 'The customer is blocked' } };
    }
    return call === 1 ? { status: 503 } : { body: { number: `SO-${call}` } };
  });
  await tenant
    .client(SecretService)
    .setSecret({ name: 'ERP_TOKEN', value: 'erp-token', hosts: [world.partner.host] });
  const auth = { secret: 'ERP_TOKEN', scheme: { case: 'bearer', value: {} } } as const;
  await tenant
    .client(ConnectionService)
    .createConnection({ connection: { name: 'erp', baseUrl: erp.url, auth } });
  await tenant
    .client(VariableService)
    .setVariable({ name: 'PAYMENTS_URL', value: world.partner.route().url });
  const approver = await office.hire('Approver', { groups: ['finance'] });
  await office.hire('Controller', { groups: ['finance'] });
  await office.connect();
  for (const file of [
    'examples/order-gate/order-checks.yaml',
    'libs/test-harness/src/browser/graphs/send-to-erp.yaml',
    'libs/test-harness/src/browser/graphs/erp-status.yaml',
    'examples/refunds/refund-graph.yaml',
  ]) {
    await save(file);
  }

  const about = (id: number) => ({ subject: { type: 'order', id: String(id) } });
  const orders = Array.from({ length: ORDERS }, (_, index) => orderNumber(index));
  for (const order of orders) await tenant.gate('order.pre', { order }, about(order.id));
  const sent = [];
  for (const order of orders.slice(0, 4)) {
    sent.push(
      await tenant.publish(
        'OrderConfirmed',
        { order: { ...order, customer: order.customer.name } },
        about(order.id),
      ),
    );
    await tenant.ended(sent.at(-1) ?? '');
  }
  const refund = await tenant.publish(
    'RefundAsked',
    {
      orderId: '1042',
      amount: 812.5,
      askedBy: 'desk@example.com',
      reason: 'The parcel arrived damaged.',
    },
    about(1042),
  );

  const perLine = chain(
    nodes.request(erp.url, {}, 'reserve'),
    nodes.status('Reserved {{item.sku}}', {}, 'reserved'),
  );
  await tenant.save(chain(nodes.wait(300, 'pack'), nodes.set('label', 'ZX-1', 'label')), {
    key: 'print-label',
  });
  await tenant.save(
    chain(
      nodes.forEach(perLine, { items: 'order.items' }, 'each-line'),
      nodes.child('print-label', {}, 'label'),
    ),
    { key: 'ship-order' },
  );
  const shipment = await tenant.start('ship-order', { order: orders[7] }, about(1007));
  await tenant
    .client(ScheduleService)
    .createSchedule({ schedule: { key: 'leap-day', pipeline: 'print-label', cron: '0 3 29 2 *' } });

  const { webhook, secret } = await tenant
    .client(WebhookService)
    .createWebhook({ webhook: { key: 'erp', scheme: 'hmac-sha256', eventType: 'erp.ping' } });
  const signature = createHmac('sha256', secret).update('{}').digest('hex');
  await fetch(webhook?.url ?? '', {
    method: 'POST',
    body: '{}',
    headers: { 'x-signature': signature, 'content-type': 'application/json' },
  });
  await office.open({
    kind: 'question',
    title: 'Which carrier should take order 1107?',
    options: ['Air', 'Road', 'Sea'],
  });
  await office.open({
    kind: 'grant',
    title: 'May the stock sync write to the catalog?',
    capabilities: ['catalog:write', 'files:read'],
  });
  await Promise.all([tenant.ended(shipment), office.pending(refund)]);
  const [retried = '', , deadLetter = ''] = sent;
  return { tenant, office, approver, erp, runs: { retried, deadLetter, refund, shipment } };
}
