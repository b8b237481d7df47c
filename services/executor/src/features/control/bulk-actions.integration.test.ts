import { Code } from '@connectrpc/connect';
import { AuditService, BulkActionService } from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';
import { Penstock } from 'penstock/client';

const stack = useStack();

async function waitingOrders(customers) {
  const tenant = await Tenant.create(stack);
  const { key } = await tenant.save(chain(nodes.wait(3_600_000)), {
    index: { customer: 'customer' },
  });
  const ids = [];
  for (const customer of customers) ids.push(await tenant.start(key, { customer }));
  const statuses = async () => (await tenant.executions(key)).map(({ status }) => status);
  return { tenant, key, ids, statuses };
}

test.concurrent('a filter says how many match, needs a yes, and is one audit entry', async () => {
  const { tenant, key, statuses } = await waitingOrders(['c1', 'c2', 'c1']);
  const line = `run cancel --pipeline ${key} --where customer=c1`;
  expect(await tenant.command(line)).toMatchObject({
    code: 2,
    stderr: '2 runs match. Nothing was changed. To go ahead, add --yes.\n',
  });
  expect(await tenant.command(`${line} --yes`)).toMatchObject({
    code: 0,
    stdout: 'Cancelled 2 runs.\n',
  });
  await eventually(async () =>
    expect(await statuses()).toEqual(['CANCELLED', 'RUNNING', 'CANCELLED']),
  );
  const { entries } = await tenant.client(AuditService).listAuditEntries({});
  const ofRuns = entries.filter(({ action }) => action.startsWith('run'));
  expect(ofRuns.map(({ action, detailJson }) => [action, JSON.parse(detailJson)])).toEqual([
    [
      'runs.cancelled',
      { total: 2, skipped: 0, pipeline: key, statuses: [], otherFilters: ['where', 'until'] },
    ],
  ]);
});

test.concurrent(
  'several ids are paused, resumed and killed, and a repeat does nothing',
  async () => {
    const { tenant, ids, statuses } = await waitingOrders(['c1', 'c2', 'c3']);
    const act = async (line) => JSON.parse((await tenant.command(`run ${line} --json`)).stdout);
    expect(await act(`pause ${ids[0]} ${ids[1]}`)).toMatchObject({ total: 2, done: 2 });
    await eventually(async () => expect(await statuses()).toEqual(['PAUSED', 'PAUSED', 'RUNNING']));
    expect(await act('resume --all --yes')).toMatchObject({ total: 2, skipped: 1 });

    const bulk = tenant.client(BulkActionService);
    const request = { action: 'kill', runIds: ids.slice(1), idempotencyKey: 'once' };
    const { id } = (await bulk.startBulkAction(request)).bulkAction;
    expect(await act(`progress ${id}`)).toMatchObject({ action: 'kill', done: 2 });
    expect((await bulk.startBulkAction(request)).bulkAction).toMatchObject({ id, total: 2 });
    await eventually(async () => expect(await statuses()).toEqual(['RUNNING', 'KILLED', 'KILLED']));
  },
);

test.concurrent(
  'nothing is done for a caller who may not, or with an id of another organization',
  async () => {
    const [{ tenant, ids, statuses }, other] = await Promise.all([
      waitingOrders(['c1']),
      waitingOrders(['c1']),
    ]);
    const limited = await tenant.withKey({ permissions: ['run:execute', 'run:read-own'] });
    for (const [caller, request, code] of [
      [tenant, { action: 'cancel', runIds: [...ids, ...other.ids] }, Code.NotFound],
      [tenant, { action: 'cancel' }, Code.InvalidArgument],
      [tenant, { action: 'cancel', filter: { where: ['customer'] } }, Code.InvalidArgument],
      [limited, { action: 'kill', runIds: ids }, Code.PermissionDenied],
      [limited, { action: 'cancel', filter: {} }, Code.PermissionDenied],
      [limited, { action: 'cancel', runIds: ids }, Code.NotFound],
    ]) {
      await expect(caller.client(BulkActionService).startBulkAction(request)).rejects.toMatchObject(
        { code },
      );
    }
    await eventually(async () => expect(await statuses()).toEqual(['RUNNING']));
  },
);

test.concurrent('the client finds runs, and acts on them', async () => {
  const { tenant, ids } = await waitingOrders(['c1', 'c2']);
  const penstock = new Penstock({ url: stack.dev.url, apiKey: tenant.apiKey });
  const search = { where: ['customer=c2'] };
  expect(await penstock.actOnRuns('cancel', search)).toMatchObject({ total: 1 });
  await tenant.reaches(ids[1], 'CANCELLED');
  expect((await penstock.listRuns(search)).runs).toMatchObject([
    { id: ids[1], indexJson: '{"customer":"c2"}' },
  ]);
  await expect(penstock.replayRun(ids[1])).rejects.toThrow('only a failed run');
});
