import { chain, eventually, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { stack, partner } = usePartner();

test('a listener is told why a run has failed, though the run is too large for its event', async () => {
  const tenant = await Tenant.create(stack);
  const pager = partner.route();
  const alert = { pipeline: '{{run.pipelineKey}}', reasons: '{{run.reasons}}' };
  await tenant.save(chain(nodes.post(pager.url, alert)), { trigger: 'pipeline:run.failed' });
  const run = await tenant.run(chain(nodes.atLeast(50)), { total: 1, note: 'x'.repeat(300_000) });
  await eventually(() =>
    expect(pager.received.map(({ body }) => JSON.parse(body))).toEqual([
      { pipeline: run.pipelineKey, reasons: ['Too small'] },
    ]),
  );
});
