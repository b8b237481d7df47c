import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chain, nodes, runCli, Tenant, usePartner } from '@penstock/test-harness';

const { partner, stack } = usePartner();

/** Answers the first element only once the last has asked, so that the others overtake it. */
function slowAtFirst(last: string, status = (_: string) => 200) {
  let release;
  const overtaken = new Promise((resolve) => (release = resolve));
  return partner.route(async ({ body }) => {
    if (body === last) release();
    if (body === '0') await overtaken;
    return { status: status(body), body: {} };
  });
}

const post = (url) => nodes.request(url, { method: 'POST', body: '{{item}}', timeoutMs: 30_000 });
const padding = Array.from({ length: 300 }, (_, index) => nodes.set('a', index, `set ${index}`));
const loop = (...inner) => chain(nodes.forEach(chain(...inner), { concurrency: 2 }));

async function recorded(definition) {
  const tenant = await Tenant.create(stack);
  const { key, trigger } = await tenant.save(definition);
  const { body: run } = await tenant.gate(trigger, { items: [0, 1, 2, 3, 4, 5] });
  await tenant.recorded(run.id);
  const backtest = async (draft) =>
    (await tenant.rest(`POST /api/pipelines/${key}/backtest`, { definition: draft })).body;
  return { tenant, key, trigger, run, backtest };
}

test.concurrent('an unchanged file passes --check after a run that ran out of steps', async () => {
  const definition = loop(post(slowAtFirst('4').url), ...padding);
  const { tenant, key, trigger, run, backtest } = await recorded(definition);
  expect(run.reasons).toEqual(['The run would take more than the limit of 1000 steps']);

  const file = join(stack.folder, `${key}.json`);
  writeFileSync(file, JSON.stringify({ key, trigger, definition }));
  const env = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: tenant.apiKey };
  expect(await runCli(['pipeline', 'backtest', file, '--check'], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Replayed 1: 0 changed, 0 undecided'),
  });

  expect((await backtest(chain(nodes.set('a', 1)))).changes).toEqual([
    { before: 'step_budget', after: 'succeeded', count: 1 },
  ]);
  const shorter = await backtest(loop(definition.nodes[0].config.definition.nodes[0]));
  expect(shorter.examples).toMatchObject([{ undecided: expect.stringContaining('side by side') }]);
});

test.concurrent(
  'an element that failed after others had overtaken it is no change either',
  async () => {
    const { url } = slowAtFirst('5', (body) => (body === '0' ? 400 : 200));
    const definition = loop(post(url));
    const { run, backtest } = await recorded(definition);
    expect(run.reasons).toEqual([`POST ${url} answered 400`]);
    expect(await backtest(definition)).toMatchObject({ total: 1, changed: 0, undecided: 0 });
  },
);
