import { DeadLetterService } from '@penstock/api';
import { chain, nodes, Tenant, usePartner } from '@penstock/test-harness';

const { partner, stack } = usePartner();

/** A dead letter as 0.1.0 left it, whose request will succeed the next time. */
async function oldDeadLetter() {
  const tenant = await Tenant.create(stack);
  const erp = partner.route((_, call) => ({ status: call === 1 ? 400 : 200, body: {} }));
  const copy = {
    id: 'copy',
    type: 'transform',
    config: { set: [{ target: 'order.freight', from: 'row.freight' }] },
  };
  const post = nodes.post(erp.url, { order: '{{order}}', folder: '\\{{name}}' });
  const { id, type } = await tenant.listen(chain(copy, post));
  await stack.sql('update registry.pipeline_versions set edition = 1 where pipeline_id = $1', [id]);
  const failed = await tenant.ended(
    await tenant.publish(type, { name: 'Ada', order: { freight: 0 } }),
  );
  await stack.sql(
    `update executor.runs set facts = replace(facts, ',"edition":2', '') where id = $1`,
    [failed.id],
  );

  return {
    save: () =>
      tenant.rest(`PATCH /api/pipelines/${id}`, {
        definition: chain(copy, post, nodes.set('a', 1)),
      }),
    replay: async () => {
      const { replays } = await tenant
        .client(DeadLetterService)
        .replayDeadLetters({ runIds: [failed.id] });
      expect((await tenant.ended(replays[0].runId)).status).toBe('SUCCEEDED');
      return erp.received.map(({ body }) => JSON.parse(body));
    },
  };
}

const TODAY = { order: {}, folder: '{{name}}' };

test.concurrent('a replay of a dead letter of 0.1.0 sends what 0.1.0 would have sent', async () => {
  const { replay } = await oldDeadLetter();
  expect(await replay()).toEqual([TODAY, { order: { freight: 0 }, folder: '\\Ada' }]);
});

test.concurrent(
  "a replay on a version that has been saved since follows today's rules",
  async () => {
    const { save, replay } = await oldDeadLetter();
    await save();
    expect(await replay()).toEqual([TODAY, TODAY]);
  },
);
