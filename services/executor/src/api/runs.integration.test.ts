import { Code } from '@connectrpc/connect';
import { DurableRunService, RunStatus } from '@penstock/api';
import { chain, nodes, Tenant, usePartner } from '@penstock/test-harness';
import { Penstock } from 'penstock/client';

const { stack, partner } = usePartner();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const MINUTE = { seconds: 60n };
const start = (request, caller = tenant) => caller.client(DurableRunService).startRun(request);

test.each([
  ['is eager', chain(nodes.set('a', 1)), RunStatus.SUCCEEDED],
  ['goes through Restate', chain(nodes.wait(1), nodes.set('a', 1)), RunStatus.SUCCEEDED],
  ['fails', chain(nodes.set('a', 1), nodes.atLeast(1)), RunStatus.FAILED],
])('a start that waits answers with the end of a run that %s', async (_, definition, status) => {
  const { key } = await tenant.save(definition);
  const { run } = await start({ pipeline: key, wait: MINUTE });
  expect([run.status, run.outputJson]).toEqual([status, '{"a":1}']);
});

test('when its time is up it gives the live run, and a repeat waits for the same one', async () => {
  const held = partner.heldRoute();
  const { key } = await tenant.save(chain(nodes.post(held.url)));
  const request = { pipeline: key, idempotencyKey: 'once' };
  const first = await start({ ...request, wait: { nanos: 50e6 } });
  expect(first.run.finishedAt).toBeUndefined();

  const repeating = start({ ...request, wait: MINUTE });
  held.release();
  expect(await repeating).toMatchObject({
    existing: true,
    run: { id: first.run.id, status: RunStatus.SUCCEEDED },
  });
  expect(held.received).toHaveLength(1);
});

test('a wait that is negative or not permitted starts nothing', async () => {
  const { id, key } = await tenant.save(chain(nodes.set('a', 1)));
  const blind = await tenant.withKey({ permissions: ['run:execute'] });
  await expect(start({ pipeline: key, wait: MINUTE }, blind)).rejects.toMatchObject({
    code: Code.PermissionDenied,
  });
  await expect(start({ pipeline: key, wait: { seconds: -1n } })).rejects.toThrow('negative');
  expect(await stack.sql('select from executor.runs where pipeline_id = $1', [id])).toEqual([]);
});

test("the client's run gives a run's end, also if that outlasts the start's own wait", async () => {
  const client = new Penstock({ url: stack.dev.url, apiKey: tenant.apiKey });
  const running = [0, 1200].map(async (ms) => {
    const { key } = await tenant.save(chain(nodes.wait(ms), nodes.set('a', ms)));
    return (await client.run(key, {})).outputJson;
  });
  expect(await Promise.all(running)).toEqual(['{"a":0}', '{"a":1200}']);
});
