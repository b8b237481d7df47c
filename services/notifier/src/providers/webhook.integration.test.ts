import { ChannelService } from '@penstock/api';
import { eventually, Office, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();

test.concurrent.each([
  ['100 Continue and then 200', (response) => response.writeContinue(() => response.end())],
  ['a 200 that is cut off', (response) => response.write('{', () => response.destroy())],
])('a message that is answered with %s is sent once', async (_, respond) => {
  const tenant = await Tenant.create(stack);
  const { url, received } = partner.route((_request, _call, response) => void respond(response));
  await tenant
    .client(ChannelService)
    .setChannel({ channel: { name: 'inbox', kind: 'webhook', url } });
  const office = new Office({}, tenant);
  await office.send({ text: 'Hi', surface: { kind: 'webhook', endpoint: 'inbox' } });
  await eventually(async () =>
    expect(await office.deliveries()).toMatchObject([{ status: 'SENT' }]),
  );
  expect(received).toHaveLength(1);
});
