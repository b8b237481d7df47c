import { Code } from '@connectrpc/connect';
import { GateService, SecretService, VariableService } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();
let tenant;
beforeAll(async () => {
  tenant = await Tenant.create(stack);
});

/** A call with this in its input is answered by a thread. */
const filler = 'x'.repeat(100_000);

const outcomeOf = ({ status, body }) => ({
  status,
  ...body,
  id: '',
  traceId: '',
  startedAt: '',
  finishedAt: '',
  input: { ...body.input, filler: '' },
  output: body.output && { ...body.output, filler: '' },
  steps: body.steps.map((step) => ({ ...step, durationMs: 0 })),
});

test.each([parseJson('9007199254740993'), 1, 'many'])(
  'with a total of %s, a thread answers as the event loop does, and history has its run',
  async (total) => {
    const { trigger } = await tenant.save(chain(nodes.atLeast(50), nodes.status('Checked')));
    const labels = { subject: { type: 'order', id: '7' }, correlationId: 'cart' };
    const here = await tenant.gate(trigger, { total, filler: '' }, labels);
    const there = await tenant.gate(trigger, { total, filler }, labels);
    expect(outcomeOf(there)).toEqual(outcomeOf(here));
    expect((await tenant.recorded(there.body.id)).text).toBe(there.text);
  },
);

test("a thread's refusal keeps its code and its violations", async () => {
  expect(await tenant.gate('none', { filler }, { requirePipeline: true })).toMatchObject({
    status: 404,
  });
  expect(await tenant.gate('none', { filler }, { subjekt: 1 })).toMatchObject({
    status: 400,
    body: { violations: [{ path: 'subjekt' }] },
  });
});

test('a thread sends a secret and redacts it, and reads a variable as it is now', async () => {
  const echo = partner.route(({ headers }) => ({ body: { got: headers['x-key'] } }));
  const secret = { name: 'KEY', value: 'a-long-secret-value', hosts: [partner.host] };
  await tenant.client(SecretService).setSecret(secret);
  const headers = { 'x-key': '{{secrets.KEY}}', 'x-region': '{{vars.REGION}}' };
  const { trigger } = await tenant.save(chain(nodes.request(echo.url, { headers })));
  for (const region of ['north', 'south']) {
    await tenant.client(VariableService).setVariable({ name: 'REGION', value: region });
    await eventually(async () => {
      const { status, text } = await tenant.gate(trigger, { filler });
      expect([status, text.includes(secret.value)]).toEqual([200, false]);
      expect(echo.received.at(-1).headers).toMatchObject({
        'x-key': secret.value,
        'x-region': region,
      });
    });
  }
});

test('a cancelled call is cancelled in its thread, and recorded so', async () => {
  const cancel = new AbortController();
  const silent = partner.route(() => cancel.abort());
  const { key, trigger } = await tenant.save(chain(nodes.request(silent.url)));
  const request = { trigger, inputJson: JSON.stringify({ filler }) };
  const asking = tenant.client(GateService).runGate(request, { signal: cancel.signal });
  await expect(asking).rejects.toMatchObject({ code: Code.Canceled });
  await eventually(async () =>
    expect(await tenant.executions(key)).toMatchObject([{ status: 'CANCELLED' }]),
  );
});
