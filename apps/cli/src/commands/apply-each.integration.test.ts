import { PipelineService, VariableService } from '@penstock/api';
import { chain, nodes, scratchFolder, Tenant, useStack, writeFiles } from '@penstock/test-harness';

const stack = useStack();
const variables = (limit) => JSON.stringify({ kind: 'variables', values: { LIMIT: limit } });
const SHARED = {
  'shared/rule.json': JSON.stringify({
    key: 'rule',
    trigger: 'a.pre',
    definition: chain(nodes.atLeast(1)),
  }),
};

async function setUp(folder, filesOf) {
  const tenants = [await Tenant.create(stack), await Tenant.create(stack)];
  writeFiles(folder, {
    ...SHARED,
    ...filesOf(...tenants.map(({ organization }) => `tenants/${organization.name}`)),
  });
  const apply = (key = Tenant.operator(stack)) =>
    key.command('apply shared --each-org tenants/', { cwd: folder });
  const keysOf = async (tenant) =>
    (await tenant.client(PipelineService).listPipelines({})).pipelines.map(({ key }) => key);
  return { tenants, apply, saved: () => Promise.all(tenants.map(keysOf)) };
}

const [good, faulty, unknown] = [scratchFolder(), scratchFolder(), scratchFolder()];

test('each organization gets the shared files and its own', async () => {
  const { tenants, apply, saved } = await setUp(good, (a, b) => ({
    [`${a}/v.json`]: variables('1'),
    [`${b}/v.json`]: variables('2'),
  }));
  expect((await apply(tenants[0])).stderr).toContain('No organization was changed');
  expect(await saved()).toEqual([[], []]);

  const { stdout } = await apply();
  expect(await saved()).toEqual([['rule'], ['rule']]);
  for (const [index, tenant] of tenants.entries()) {
    expect(stdout).toContain(`== ${tenant.organization.name}`);
    expect((await tenant.client(VariableService).listVariables({})).variables).toMatchObject([
      { value: String(index + 1) },
    ]);
  }
});

test("one organization's faulty file changes none of them", async () => {
  const { apply, saved } = await setUp(faulty, (a, b) => ({
    [`${a}/v.json`]: variables('1'),
    [`${b}/v.json`]: '{"kind": "other"}',
  }));
  expect((await apply()).stderr).toContain('No organization was changed');
  expect(await saved()).toEqual([[], []]);
});

test('neither does a folder that names no organization', async () => {
  const { apply, saved } = await setUp(unknown, (a) => ({
    [`${a}/v.json`]: variables('1'),
    'tenants/zz-none/v.json': variables('2'),
  }));
  expect((await apply()).stderr).toContain('zz-none');
  expect(await saved()).toEqual([[], []]);
});
