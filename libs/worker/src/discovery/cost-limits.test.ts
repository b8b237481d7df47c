import { rmSync } from 'node:fs';
import { scratchFolder, writeFiles } from '@penstock/test-harness';
import { unpricedModels } from './cost-limits';
import { listSources } from './files';
import { readLibrary } from './library';
import { survey } from './survey';

const model = (prices) => ({ provider: 'anthropic', model: 'm', prices });
const models = {
  paid: model({ input: 1, output: 5 }),
  free: model({ input: 0, output: 0 }),
  local: model(),
};
const settings = (more) => ({
  'penstock.yaml': JSON.stringify({ models, agents: { modelRef: 'paid' }, ...more }),
});
const limited = (more = '') => ({
  'a/a.scenario.md': `---\nagent: { maxCostUsd: 1, ${more} }\n---\nDo it.`,
});
const IN_SCENARIO = ['a/a.scenario.md: agent.maxCostUsd cannot limit the model "local"'];

test.each([
  ['no limit', settings(), []],
  [
    'a limit for all agents',
    settings({ agents: { modelRef: 'paid', maxCostUsd: 1 } }),
    ['penstock.yaml: agents.maxCostUsd cannot limit the model "local"'],
  ],
  [
    "a limit for the chat's agent",
    settings({ chat: { modelRef: 'local', maxCostUsd: 1 } }),
    ['penstock.yaml: chat.maxCostUsd cannot limit the model "local"'],
  ],
  ["a scenario's own model", { ...settings(), ...limited('modelRef: local') }, IN_SCENARIO],
  [
    'the default model',
    { ...settings({ agents: { modelRef: 'local' } }), ...limited() },
    IN_SCENARIO,
  ],
  ['a model that only code can name', { ...settings({ agents: {} }), ...limited() }, IN_SCENARIO],
  [
    "a role's model",
    { ...settings(), ...limited('role: clerk'), 'a/clerk.role.md': '---\nmodelRef: local\n---' },
    IN_SCENARIO,
  ],
  [
    "a plan's model",
    {
      ...settings(),
      ...limited(),
      'a/a.plan.yaml':
        'nodes: [{ id: a, type: agent, config: { prompt: A, agent: { modelRef: local } } }]',
    },
    IN_SCENARIO,
  ],
  ['a scenario whose model has prices', { ...settings(), ...limited() }, []],
  ['a model that is free', { ...settings(), ...limited('modelRef: free') }, []],
])('%s', async (_, files, expected) => {
  const folder = scratchFolder();
  writeFiles(folder, files);
  const found = await survey(folder, await listSources(folder));
  const faults = unpricedModels(await readLibrary(folder, found, undefined), found.scenarios);
  rmSync(folder, { recursive: true });
  expect(found.problems).toEqual([]);
  expect(faults.map(({ file, message }) => `${file}: ${message.split(',')[0]}`)).toEqual(expected);
});
