// What Penstock reads of restate-server's tables and answers, on which Restate makes no promise.
import { chain, eventually, nodes, Tenant, useParts, useStack } from '@penstock/test-harness';
import { isInvocationId } from '.';
import { GRAPH_SERVICE, RestateClient } from './client';
import { leavesIn, replayRequest } from './service-protocol';
import * as tables from './tables';

const stack = useStack();
const keep = useParts();
let restate;
beforeAll(() => {
  const { ingressUrl, adminUrl } = stack.dev.restate;
  restate = keep(
    new RestateClient({
      PENSTOCK_RESTATE_INGRESS_URL: ingressUrl,
      PENSTOCK_RESTATE_ADMIN_URL: adminUrl,
    }),
  );
});

/** The row of a run that waits for an hour. */
async function suspended() {
  const tenant = await Tenant.create(stack);
  await tenant.start((await tenant.save(chain(nodes.wait(3_600_000)))).key);
  const search = { services: [GRAPH_SERVICE], organizationId: tenant.organization.id };
  return eventually(async () => {
    const { value: [row] = [] } = await tables.unendedInvocations(restate, search).next();
    expect(row).toMatchObject({ status: 'suspended', scope: tenant.organization.id });
    return row;
  });
}

const statusOf = async (id) => (await tables.statusesOf(restate, [id])).get(id);

test.concurrent(
  'sys_invocation_status and sys_journal have what a replay is made from',
  async () => {
    const row = await suspended();
    const { id, journal_size: size, awaiting } = row;
    expect([isInvocationId(id), row.type, row.protocol_version]).toEqual([true, 'service', 7]);
    expect([...leavesIn(awaiting)]).toContainEqual(expect.stringMatching(/^CompletionId \d+$/));

    const rows = await tables.journalEntries(restate, [id]);
    expect(rows.map((each) => each.entry_type)).toEqual(
      expect.arrayContaining(['Command: Input', 'Command: Sleep']),
    );
    const entries = rows.map(({ entry_type: type, raw }) => ({
      type,
      raw: Buffer.from(raw, 'hex'),
    }));
    const bytes = entries.reduce((sum, { raw }) => sum + raw.length, 0);
    expect([rows.length, (await tables.journalBytes(restate, [id])).get(id)]).toEqual([
      size,
      bytes,
    ]);
    expect(() =>
      replayRequest(GRAPH_SERVICE, { invocationId: id, key: '', entries }),
    ).not.toThrow();
    expect(await tables.stalledOf(restate, ['no-such-service'], 1)).toEqual([]);
    expect(await tables.unknownCallsOf(restate, [id])).toEqual(new Map());
  },
);

test.concurrent('sys_journal_events records a pause', async () => {
  const { id } = await suspended();
  expect(await tables.hasBeenPaused(restate, id)).toBe(false);
  await restate.control(id, 'pause');
  await eventually(async () =>
    expect([await statusOf(id), await tables.hasBeenPaused(restate, id)]).toEqual(['paused', true]),
  );
});

test.concurrent('a cancellation is signal 1 in the journal', async () => {
  const { id } = await suspended();
  expect(await tables.hasBeenCancelled(restate, id)).toBe(false);
  await restate.control(id, 'pause');
  await restate.control(id, 'cancel');
  await eventually(async () => expect(await tables.hasBeenCancelled(restate, id)).toBe(true));
});

test.concurrent('the ingress tells a live, a killed and an unknown invocation apart', async () => {
  const { id } = await suspended();
  expect(await restate.recorded(id, 'output')).toEqual({ kind: 'live' });
  await restate.control(id, 'kill');
  expect(await restate.recorded(id, 'attach')).toMatchObject({
    kind: 'failure',
    message: 'killed',
  });
  expect(await restate.recorded(`inv_1${'1'.repeat(11)}${'1'.repeat(22)}`, 'output')).toEqual({
    kind: 'missing',
  });
});
