import * as sdk from 'penstock/sdk';
import { z } from 'zod';
import { mockContext } from '.';

const ID = '820982911946154508';
const AMOUNT = '12345678901234567.89';
const ORDER = `{"id":${ID},"amt":${AMOUNT}}`;

const serviceOf = (run) => sdk.restate.service({ name: 'numbers', handlers: { run } });
const through = async (schema, text) => {
  const run = sdk.withInputSchema.service(schema, async (_, input) => input);
  return sdk.stringifyJson(await mockContext().invoke(serviceOf(run), 'run', sdk.parseJson(text)));
};

test('a mock context passes numbers on as a worker does', async () => {
  const ctx = mockContext({
    calls: { 'other/run': (input) => input },
    answers: [{ data: sdk.parseJson(ORDER) }],
    tools: { echo: (args) => args },
  });
  const pipeline = serviceOf(async (_, { id, amt }) => {
    ctx.set('order', { id, amt });
    await sdk.kvSet(ctx, 'orders', id, { id, amt });
    await sdk.emitEvent(ctx, 'Seen', { id, amt });
    return [
      await ctx.run('step', () => ({ id, amt })),
      await ctx.get('order'),
      await sdk.kvGet(ctx, 'orders', id),
      (await sdk.runGate(ctx, 'none', { id, amt })).output,
      await ctx.serviceClient({ name: 'other' }).run({ id, amt }),
      await sdk.requestInput(ctx, { title: 'Which?', inputSchema: {} }),
      (await sdk.callTool(ctx, 'echo', { id, amt })).data,
    ];
  });
  const output = await ctx.invoke(pipeline, 'run', sdk.parseJson(ORDER));
  expect(sdk.stringifyJson(output)).toBe(`[${Array(7).fill(ORDER).join()}]`);
  expect(output[0]).toEqual({ id: 820982911946154508n, amt: 12345678901234568 });
  expect(sdk.stringifyJson(ctx.mock.events[0].payload)).toBe(ORDER);
});

test.each([
  ['z.bigint()', z.object({ id: z.bigint(), amt: z.number() }), ORDER, ORDER],
  ['z.coerce.bigint()', z.array(z.coerce.bigint()), `[7,${ID}]`, `[7,${ID}]`],
  [
    'z.string(), beside members that it does not name',
    z.looseObject({ id: z.string().length(18) }),
    `{"id":${ID},"other":${ID}}`,
    `{"id":"${ID}","other":${ID}}`,
  ],
  [
    'z.string(), on one that a double prints',
    z.string(),
    '820982911946154500',
    '"820982911946154500"',
  ],
  [
    'z.number(), on one that a double prints',
    z.number(),
    '1000000000000000000',
    '1000000000000000000',
  ],
  ['a union', z.union([z.null(), z.object({ id: z.string() })]), `{"id":${ID}}`, `{"id":"${ID}"}`],
  [
    'z.number(), on amounts with one double',
    z.array(z.object({ amt: z.number() })),
    `[{"amt":${AMOUNT}},{"amt":12345678901234567.88}]`,
    `[{"amt":${AMOUNT}},{"amt":12345678901234567.88}]`,
  ],
])('an input schema with %s', async (_, schema, input, output) => {
  expect(await through(schema, input)).toBe(output);
});

test('z.number() refuses an integer that it would round', async () => {
  await expect(through(z.object({ id: z.number() }), ORDER)).rejects.toThrow(
    'id: Invalid input: expected number, received bigint',
  );
});
