// npm run example:orders
import { setTimeout as sleep } from 'node:timers/promises';
import { Partners } from './partners';
import { installedPlatform, setUp, startPlatform, type Platform } from './platform';
import { ordersClient, startOrdersService } from './service';

const TIMEOUT_MS = 60_000;

const heading = (text: string) => console.log(`\n== ${text}\n`);

const parts: { close(): unknown }[] = [];
try {
  console.log('Starting Penstock, an orders service, a fake ERP and a fake warehouse…');
  const partners = await Partners.start(console.log);
  parts.push(partners);
  const { ORDERS_DATABASE_URL: database } = process.env;
  const platform = database ? installedPlatform(database) : await startPlatform(partners);
  parts.push(platform);
  const { apiKey } = await setUp(platform, partners);
  const service = await startOrdersService({
    databaseUrl: platform.databaseUrl,
    penstockUrl: platform.url,
    apiKey,
  });
  const orders = ordersClient(service.address);
  parts.push(service, orders);

  heading('A small order is rejected, and nothing is saved');
  await orders
    .place({ customer: 'C-4512', items: [{ sku: 'TAP-1', quantity: 1, unitCents: 1290 }] })
    .catch((error: Error) => console.log(error.message));

  heading('A large one is saved with its event, booked, paid for, approved and shipped');
  const items = [
    { sku: 'VALVE-7', quantity: 2, unitCents: 8317 },
    { sku: 'PIPE-3', quantity: 10, unitCents: 1999 },
  ];
  const { id, attributes } = await orders.place({ customer: 'C-4512', items });
  console.log(`Saved the order ${id}, with ${JSON.stringify(attributes)}`);
  const run = await listed(platform, `run list --subject order:${id} --pipeline fulfil-order`);
  await booked(platform, id);
  await partners.pay(id);
  const request = await listed(platform, 'request list');
  await show(platform, `request answer ${request.id} --action approve`);
  await listed(platform, `run list --id ${run.id} --status succeeded`);
  await show(platform, `run list --trace-id ${run.traceId}`);
  await show(platform, `subject get order:${id}`);

  heading('Another is booked, and then cancelled before it has been paid for');
  const other = await orders.place({ customer: 'C-0077', items: items.slice(0, 1) });
  await booked(platform, other.id);
  await show(platform, 'run cancel --where customer=C-0077 --yes');
  const cancelled = await listed(platform, 'run list --status cancelled');
  await show(platform, `run get ${cancelled.id}`);
} finally {
  for (const part of parts.toReversed()) await part.close();
}

async function show(platform: Platform, command: string): Promise<void> {
  heading(`penstock ${command}`);
  console.log((await platform.penstock(command)).trimEnd());
}

/** Repeats a command until `find` finds something in what it prints. */
async function poll<T>(platform: Platform, command: string, find: (json: string) => T | undefined) {
  for (const giveUpAt = Date.now() + TIMEOUT_MS; Date.now() < giveUpAt; await sleep(200)) {
    const found = find(await platform.penstock(`${command} --json`).catch(() => '[]'));
    if (found) return found;
  }
  throw new Error(`penstock ${command} has not shown what was expected`);
}

function listed(platform: Platform, command: string) {
  return poll<{ id: string; traceId: string }>(platform, command, (json) => JSON.parse(json)[0]);
}

function booked(platform: Platform, orderId: string) {
  return poll(platform, `subject get order:${orderId}`, (json) => json.includes('Booked as'));
}
