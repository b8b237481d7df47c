import * as sdk from 'penstock/sdk';
import { z } from 'zod';
import { mockContext } from './mock-context';

function answered(answer, ask) {
  const ctx = mockContext({ answers: [answer] });
  return ctx.invoke(sdk.restate.service({ name: 'a', handlers: { run: () => ask(ctx) } }), 'run');
}

test("a mock answer gets its schema's defaults, as a real one does", async () => {
  const schema = z.object({ amount: z.number(), rush: z.boolean().default(true) });
  const data = { amount: 5 };
  expect(
    await answered({ data }, (ctx) => sdk.requestInput(ctx, { title: 'Hm?', inputSchema: schema })),
  ).toEqual({ amount: 5, rush: true });
  const approving = (ctx) => sdk.awaitApproval(ctx, { title: 'Hm?', responseSchema: schema });
  expect((await answered({ actionId: 'approve', data }, approving)).data.rush).toBe(true);
  expect((await answered({ actionId: 'deny' }, approving)).data).toBeUndefined();
});

test('a mock Deny on the review page is a denial', async () => {
  const widget = { file: sdk.ENGINE_WIDGETS.review };
  expect(
    await answered({ actionId: 'widget', data: { verdict: 'deny', note: 'Why' } }, (ctx) =>
      sdk.awaitApproval(ctx, { title: 'Hm?', widget }),
    ),
  ).toMatchObject({ actionId: 'deny', note: 'Why' });
});
