import { chain, nodes, useModels } from '@penstock/test-harness';
import { agentSettings } from '../settings';
import { draftPlan } from './draft';

const models = useModels();
beforeAll(() => void (process.env.MODEL_KEY = models.key));

const entry = (name, value) => ({ name, file: name, value });
const planWith = (config) =>
  chain(
    nodes.forEach(chain({ id: 'write', type: 'agent', config: { prompt: 'Write', ...config } })),
  );
const GOOD = planWith({
  agent: { role: 'clerk' },
  reach: [{ context: 'ticket', entity: '{{id}}' }, '{{more}}'],
});

function draft({ prompt: description }) {
  const library = {
    models: agentSettings.models.parse({ fast: models.settings('anthropic', { maxAttempts: 2 }) }),
    roles: [entry('clerk', {})],
    skills: [],
    contexts: [
      entry('house', { keyed: false, text: 'We sell bolts.' }),
      entry('ticket', { keyed: true, text: 'About a ticket.' }),
      entry('sales', { keyed: false, text: 'Out of reach.' }),
    ],
    scenarios: [
      entry('thank', { description, reach: [{ context: 'house' }, { context: 'ticket' }] }),
    ],
  };
  return draftPlan(library, { scenarioId: 'thank', attempts: 3, onRefused() {} });
}

test("a planner has its scenario's contexts, and is sent back for a name that is not defined", async () => {
  const stray = planWith({
    agent: { role: 'clark', modelRef: 'slow' },
    skills: ['verse'],
    reach: ['tiket'],
  });
  const scene = models.script(JSON.stringify(stray), JSON.stringify(GOOD));
  expect((await draft(scene)).plan).toEqual(GOOD);
  const [, { system, messages }] = scene.asked;
  expect(system.match(/^# Context[^]*/m)[0]).toBe('# Context: house\n\nWe sell bolts.');
  expect(messages.at(-1).text.match(/nodes\S+ Unknown \w+ "\w+"/g)).toEqual(
    ['role "clark"', 'model "slow"', 'skill "verse"', 'context "tiket"'].map(
      (name) => `nodes[0].config.definition.nodes[0].config: Unknown ${name}`,
    ),
  );
});

test("a busy provider is asked again, up to the model's maxAttempts", async () => {
  const busy = { status: 429, headers: { 'retry-after': '0.001' } };
  expect((await draft(models.script(busy, JSON.stringify(GOOD)))).plan).toEqual(GOOD);
  const scene = models.script(busy);
  await expect(draft(scene)).rejects.toThrow('answered 429');
  expect(scene.asked).toHaveLength(2);
});

test('a draft that is cut off is not paid for again', async () => {
  const scene = models.script({ text: '{"nodes": [', stop: 'length' });
  await expect(draft(scene)).rejects.toThrow('Raise maxOutputTokens');
  expect(scene.asked).toHaveLength(1);
});
