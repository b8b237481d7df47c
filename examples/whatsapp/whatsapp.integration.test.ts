import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { eventually, runCli, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();

test("Meta's challenge is answered, and a message opens a ticket", async () => {
  const tenant = await Tenant.create(stack);
  const helpdesk = partner.route();
  const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
  await runCli(['variable', 'set', 'HELPDESK_URL', helpdesk.url], { env });
  const applied = await runCli(['apply', join(import.meta.dirname, 'pipelines'), '--json'], {
    env,
  });
  const { url, secret, verifyToken } = JSON.parse(applied.stdout).changes.find((each) => each.url);

  const trial = `hub.mode=subscribe&hub.verify_token=${verifyToken}&hub.challenge=123`;
  expect(await (await fetch(`${url}?queue=support&${trial}`)).text()).toBe('123');

  const changes = [
    { value: { statuses: [{ status: 'read' }] } },
    { value: { messages: [{ from: '5511999990000', id: 'wamid.A==' }] } },
  ];
  const body = JSON.stringify({ entry: [{ changes }] });
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const headers = { 'x-hub-signature-256': signature };
  await fetch(`${url}?queue=support`, { method: 'POST', body, headers });
  await eventually(() =>
    expect(helpdesk.received.map((ticket) => ticket.body)).toEqual([
      'queue=support&phone=5511999990000&messageId=wamid.A%3D%3D',
    ]),
  );
});
