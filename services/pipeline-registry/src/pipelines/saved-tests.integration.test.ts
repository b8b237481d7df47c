import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { VariableService } from '@penstock/api';
import { chain, nodes, Tenant, usePartner, writeFiles } from '@penstock/test-harness';

const { partner, stack } = usePartner();

const allows = (total, more) => ({
  name: `allows ${total}`,
  input: { total },
  expect: { outcome: 'succeeded' },
  ...more,
});
const byVariable = chain({
  id: 'minimum',
  type: 'validate',
  config: { conditions: { formula: 'total >= number($vars.MIN)' } },
});
const setMinimum = (tenant, value) =>
  tenant.client(VariableService).setVariable({ name: 'MIN', value });

test('a save that breaks a test is refused, and a change of the tests alone makes no version', async () => {
  const tenant = await Tenant.create(stack);
  const { key } = await tenant.save(chain(nodes.atLeast(50)), { tests: [allows(60)] });
  const patch = (body) => tenant.rest(`PATCH /api/pipelines/${key}`, body);
  expect(await patch({ definition: chain(nodes.atLeast(70)) })).toMatchObject({
    status: 400,
    body: {
      violations: [
        {
          path: 'tests[0]',
          message: `${key}: The test "allows 60" expected the outcome "succeeded", but got "rejected" (Too small).`,
        },
      ],
    },
  });
  expect((await patch({ tests: [allows(10)] })).status).toBe(400);
  expect((await patch({ tests: [allows(80)] })).body).toMatchObject({
    version: 1,
    tests: [allows(80)],
  });
  expect((await patch({ definition: chain(nodes.atLeast(70)) })).body).toMatchObject({
    version: 2,
    tests: [allows(80)],
  });
});

test('a change to a variable or a shared graph runs the tests of the graphs that use it', async () => {
  const tenant = await Tenant.create(stack);
  await setMinimum(tenant, '50');
  const shared = await tenant.save(byVariable);
  const { key } = await tenant.save(chain(nodes.child(shared.key)), { tests: [allows(60)] });
  const refusal = `${key}: The test "allows 60"`;

  await expect(setMinimum(tenant, '70')).rejects.toThrow(refusal);
  await expect(tenant.client(VariableService).deleteVariable({ name: 'MIN' })).rejects.toThrow(
    refusal,
  );
  const changed = await tenant.rest(`PATCH /api/pipelines/${shared.key}`, {
    definition: chain(nodes.atLeast(70)),
  });
  expect(changed.text).toContain('allows 60');
  await setMinimum(tenant, '55');
  expect((await tenant.gate(key, { total: 52 })).body.errorClass).toBe('rejected');
});

test('a test has its own time, variables and mocks, and sends nothing', async () => {
  const tenant = await Tenant.create(stack);
  const { url, received } = partner.route(() => ({ body: {} }));
  const definition = chain(
    nodes.request(url),
    nodes.set('note', '{{$now}} {{$vars.WORD}} {{reply.body.n}}'),
  );
  const mocked = {
    name: 'mocked',
    input: {},
    now: '2027-03-01T12:00:00Z',
    variables: { WORD: 'hello' },
    mocks: { call: { body: { n: 7 } } },
    expect: { path: ['call', 'set'], output: { reply: { body: { n: 7 } } } },
  };
  const bare = { name: 'bare', input: {}, expect: { outcome: 'not_sent' } };
  await tenant.save(definition, { tests: [mocked, bare] });
  await expect(
    tenant.save(definition, {
      tests: [{ ...mocked, expect: { output: { reply: { body: { n: 8 } } } } }],
    }),
  ).rejects.toThrow('expected output.reply.body.n to be 8, but got 7');
  expect(received).toEqual([]);
});

test('an apply is judged as a whole, and check gives the same verdict with no server', async () => {
  const tenant = await Tenant.create(stack);
  const folder = join(stack.folder, 'checked');
  const write = (minimum, total) =>
    writeFiles(folder, {
      'variables.json': JSON.stringify({ kind: 'variables', values: { MIN: minimum } }),
      'graph.json': JSON.stringify({
        key: 'g',
        trigger: 'g',
        definition: byVariable,
        tests: [allows(total, { name: 'a <b> & "c"' })],
      }),
    });
  const codes = async () => [
    (
      await tenant.command('pipeline check checked --junit junit.xml', {
        env: { PENSTOCK_URL: '' },
      })
    ).code,
    (await tenant.command('apply checked')).code,
  ];
  write('50', 60);
  expect(await codes()).toEqual([0, 0]);
  write('70', 60);
  expect(await codes()).toEqual([1, 1]);
  expect(readFileSync(join(stack.folder, 'junit.xml'), 'utf8')).toMatch(
    /<testsuite name="g" .*tests="1" failures="1">\s*<testcase name="a &lt;b> &amp; &quot;c&quot;" classname="g">\s*<failure /,
  );
  write('70', 80);
  expect(await codes()).toEqual([0, 0]);
});

test('check names the branches, rules and rows that no test reaches', async () => {
  const rules = ['A', 'B'].map((code, index) => ({
    code,
    severity: 'warning',
    conditions: { formula: `total > ${index * 100}` },
  }));
  const table = {
    inputs: [{ name: 'total', type: 'number', from: 'total' }],
    outputs: [{ name: 'band', type: 'text', target: 'band' }],
    rows: [
      { total: '< 10', band: 'low' },
      { total: '>= 10', band: 'high' },
    ],
  };
  const definition = {
    steps: [
      { id: 'rules', type: 'rules', config: { rules } },
      { id: 'table', type: 'decision-table', config: table },
      { id: 'big', type: 'if', config: { conditions: { formula: 'total > 500' } } },
    ],
  };
  writeFiles(stack.folder, {
    'gaps.json': JSON.stringify({ key: 'g', trigger: 'g', definition, tests: [allows(60)] }),
  });
  const { stdout, stderr } = await Tenant.demo(stack).command('pipeline check gaps.json');
  expect(stdout + stderr).toBe(`g: 1 of 1 passed.
  No test reaches the rule A of "rules".
  No test reaches the row 1 of "table".
  No test reaches the branch then of "big".
1 passed, 0 failed.
`);
});

test('a variable that only a canary reads is guarded too', async () => {
  const tenant = await Tenant.create(stack);
  await setMinimum(tenant, '50');
  const { key } = await tenant.save(chain(nodes.atLeast(50)), { tests: [allows(60)] });
  await tenant.rest(`PUT /api/pipelines/${key}/candidate`, { definition: byVariable, percent: 5 });
  await expect(setMinimum(tenant, '70')).rejects.toThrow(`${key}'s canary: The test "allows 60"`);
});
