import { chain, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { partner, stack } = usePartner();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

// The wait is longer than that after which a run with nothing to do is suspended.
const slowly = (held) => chain(nodes.request(held.url, { timeoutMs: 30_000 }));
const afterWait = (url) => chain(nodes.wait(2500), nodes.post(url));

test('a branch goes on from its wait while another is still in a slow request', async () => {
  const held = partner.heldRoute();
  const releasing = partner.route(() => (held.release(), { body: {} }));
  const run = await tenant.runDurably(
    chain(nodes.parallel([slowly(held), afterWait(releasing.url)])),
  );
  expect([run.status, held.received.length, run.output.reply.status]).toEqual([
    'SUCCEEDED',
    1,
    200,
  ]);
});

test('so does an element of a loop', async () => {
  const held = partner.heldRoute();
  const releasing = partner.route(() => (held.release(), { body: {} }));
  const ask = { id: 'ask', type: 'if', config: { conditions: { formula: 'item' } } };
  const [first, second] = [slowly(held), afterWait(releasing.url)];
  const edges = [
    { from: 'ask', to: 'call', branch: 'then' },
    { from: 'ask', to: 'wait', branch: 'else' },
    ...second.edges,
  ];
  const loop = nodes.forEach(
    { nodes: [ask, ...first.nodes, ...second.nodes], edges },
    { concurrency: 2 },
  );
  const run = await tenant.runDurably(chain(loop), { items: [true, false] });
  expect([run.status, held.received.length]).toEqual(['SUCCEEDED', 1]);
});

test('a branch that waits for long holds up no other, whose steps are in history meanwhile', async () => {
  const erp = partner.route();
  const { key } = await tenant.save(
    chain(
      nodes.parallel([
        chain(nodes.wait(600_000)),
        chain(nodes.wait(1), nodes.post(erp.url), nodes.set('a', 1)),
      ]),
    ),
  );
  const run = await tenant.until(
    await tenant.start(key),
    ({ steps }) => steps.at(-1)?.nodeId === 'set',
  );
  expect([run.status, erp.received.length]).toEqual(['RUNNING', 1]);
});
