import {
  chain,
  eventually,
  exampleFiles,
  Tenant,
  useModels,
  usePartner,
} from '@penstock/test-harness';

const models = useModels();
const { stack, partner } = usePartner();

test('an agent replays a dead letter once, and is left to tell people if that fails too', async () => {
  const tenant = await Tenant.create(stack);
  const runIdIn = ({ messages }) => /The run (\S+)/.exec(messages[0].text)[1];
  const replay = (asked) => ({ calls: [['run_replay', { runId: runIdIn(asked) }]] });
  // The two turns can overlap, so each answer depends on what is asked.
  const scene = models.script((asked) => {
    if (asked.messages.length === 1) return replay(asked);
    return asked.messages.at(-1).text.includes('The call failed') ? 'Told people' : 'Replayed';
  });
  const files = exampleFiles('recovery');
  const code = 'recovery/recover.pipeline.ts';
  const folder = stack.features({
    ...files,
    [code]: String(files[code]).replace('has failed.', `has failed. ${scene.prompt}`),
    'penstock.yaml': JSON.stringify({ models: { smart: models.settings('anthropic') } }),
  });
  const key = await tenant.withKey({ role: 'worker', permissions: ['run:read', 'run:execute'] });
  await stack.addWorker(key, folder, { MODEL_KEY: models.key }).serving();

  const erp = partner.route(() => ({ status: 409, body: {} }));
  const { type, key: graph } = await tenant.listen(
    chain({ id: 'send', type: 'http-request', config: { method: 'POST', url: erp.url } }),
  );
  const first = await tenant.publish(type);
  await eventually(async () => {
    const summaries = (await tenant.executions('recover')).map(({ summary }) => summary);
    expect(summaries).toEqual(['Replayed', 'Told people']);
  });

  expect(await tenant.executions(graph)).toMatchObject([
    { id: first, deadLetter: 'REPLAYED' },
    { rerunOf: first, deadLetter: 'OPEN' },
  ]);
  expect(erp.received).toHaveLength(2);
});
