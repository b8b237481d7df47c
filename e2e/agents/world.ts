import { join } from 'node:path';
import { Office, ROOT, scenario, toolFile, useModels, usePeople } from '@penstock/test-harness';

const SCHEMAS = `{
  rated: z.object({ stars: z.int().min(1).max(5), note: z.string().optional() }),
  even: z.object({ stars: z.int().refine((stars) => stars % 2 === 0, 'Must be even') }),
}`;

/** Calls the helper that its input names. `outputSchema` is the name of one of those above. */
const HELPER = `run: (ctx, [name, ...args]) => {
  if (args[0]?.outputSchema) args[0].outputSchema = (${SCHEMAS})[args[0].outputSchema];
  if (args[0]?.chain) args[0].extract = ({ stars }) => (stars > 1 ? stars : null);
  return sdk[name](ctx, ...args);
}`;

export const helperScenario = (name, frontmatter = '') => scenario(name, HELPER, { frontmatter });

const POSTING = `async ({ url }, context) => {
  const response = await fetch(url, { method: 'POST', headers: { 'idempotency-key': context.idempotencyKey } });
  return response.json();
}`;

/** A stack, and an organization whose worker has models at the fakes and these files. */
export function useAgents(files, { permissions = [] } = {}) {
  const models = useModels();
  const world = Object.assign(usePeople(), { models });

  const settings = () => ({
    models: {
      fast: models.settings('anthropic'),
      older: models.settings('anthropic', { model: 'claude-3-haiku-20240307' }),
      thinker: models.settings('anthropic', { model: 'claude-sonnet-5-5' }),
      local: models.settings('openai-compatible'),
      pair: models.settings('openai-compatible', { concurrency: 2 }),
      impatient: models.settings('anthropic', { maxAttempts: 2 }),
      locked: models.settings('openai-compatible', { apiKeyEnv: 'BAD_KEY' }),
      keyless: models.settings('anthropic', { apiKeyEnv: 'NO_KEY' }),
    },
    agents: { modelRef: 'fast' },
    tools: { callsPerMinute: 12 },
    mcpServers: {
      crm: {
        command: process.execPath,
        args: [join(ROOT, 'libs/agents/src/fixtures/mcp-server.mjs')],
        env: { REGION: 'north' },
      },
    },
  });

  let folder;
  let keyHolder;
  const addWorker = () =>
    world.stack
      .addWorker(keyHolder, folder, { MODEL_KEY: models.key, BAD_KEY: 'a-wrong-secret' })
      .serving();

  beforeAll(async () => {
    const office = await (await Office.create(world)).connect();
    keyHolder = await office.tenant.withKey({ role: 'worker', permissions });
    folder = world.stack.features({
      'penstock.yaml': JSON.stringify(settings()),
      ...toolFile('post', POSTING),
      ...toolFile('pay', POSTING, 'risky: true'),
      ...files,
    });
    Object.assign(world, { office, tenant: office.tenant, folder, worker: await addWorker() });
  });

  return Object.assign(world, {
    addWorker,
    /** Runs a helper in a scenario to its end. */
    ran: async (name, ...call) => world.tenant.ended(await world.tenant.start(name, call)),
    /** Waits until a run has a child, and gives its id. */
    childOf: async (runId, index = 0) =>
      (await world.tenant.until(runId, ({ children }) => children[index])).children[index].id,
  });
}

/** A model's line that waits until it is released. */
export function held(line) {
  let release;
  const released = new Promise((resolve) => (release = () => resolve(line)));
  return Object.assign(() => released, { release });
}
