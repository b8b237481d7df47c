import * as sdk from 'penstock/sdk';
import { z } from 'zod';
import { mockContext } from './mock-context';

const { restate, RestatePromise } = sdk;

test('the helpers work on a mock context, and it keeps what they did', async () => {
  const ctx = mockContext({
    kv: { prices: { A: 5 } },
    gates: { 'order.pre': () => ({ passed: false, reasons: ['Too small'] }) },
    resources: { 'ticket:1': [{ payload: { n: 1 }, author: 'ann' }, { author: 'bot' }] },
  });
  const run = async () => {
    const [price, gate] = await RestatePromise.all([
      sdk.kvGet(ctx, 'prices', 'A'),
      sdk.runGate(ctx, 'order.pre', {}),
    ]);
    await ctx.run('inside', () => sdk.runtime().kv.set('prices', 'B', 6));
    await sdk.emitEvent(ctx, 'Priced', { price });
    const policy = { ignoreAuthors: ['bot'] };
    const news = await sdk.subscribeResource(ctx, 'ticket:1', {
      name: 'replies',
      expiresAtMs: 4e12,
      policy,
    });
    sdk.reportRunSummary('Done');
    return [gate.verdict, await news.next(), await news.next({ timeoutMs: 1e7 })];
  };

  expect(await ctx.invoke(restate.service({ name: 'a', handlers: { run } }), 'run')).toMatchObject([
    'rejected',
    { events: [{ payload: { n: 1 } }] },
    { kind: 'timeout' },
  ]);
  expect(ctx.mock).toMatchObject({
    steps: ['kvGet', 'runGate', 'inside', 'emitEvent', 'subscribeResource', 'replies', 'replies'],
    kv: { prices: { A: 5, B: 6 } },
    events: [{ name: 'Priced', payload: { price: 5 } }],
    summary: 'Done',
  });
});

test('an answer beats a timeout, and a step that is under way does too', async () => {
  const ctx = mockContext({ awakeables: ['yes'] });
  expect(await ctx.awakeable().promise.orTimeout(1)).toBe('yes');
  const slow = ctx.run(() => new Promise((resolve) => setTimeout(resolve, 5, new Date(0))));
  expect(await slow.orTimeout(1)).toBe('1970-01-01T00:00:00.000Z');
  await expect(ctx.awakeable().promise.orTimeout({ days: 1 })).rejects.toThrow(
    restate.TimeoutError,
  );
});

test('a send is kept, and a call with no stand-in says what to give', () => {
  const ctx = mockContext();
  ctx.objectSendClient({ name: 'b' }, 'k').go(1, restate.rpc.sendOpts({ delay: { seconds: 2 } }));
  expect(ctx.mock.calls).toEqual([{ target: 'b/go', key: 'k', input: 1, delayMs: 2000 }]);
  expect(() => ctx.serviceClient({ name: 'b' }).go()).toThrow("calls: { 'b/go'");
});

test('progress and a summary do nothing outside a run', async () => {
  expect(sdk.reportRunSummary('Nobody')).toBeUndefined();
  expect(await sdk.reportProgress({}, { percentage: 1 })).toBeUndefined();
});

test('a turn on a repository has a pull request only if its output passes its refinements', async () => {
  const pullRequest = { url: 'https://github.com/acme/shop/pull/1' };
  const ctx = mockContext({ turns: [{ count: 1 }, { count: 2 }], pullRequest });
  const outputSchema = z.object({ count: z.int().refine((count) => count > 1) });
  const turn = () => sdk.safeRunAgent(ctx, { agent: { repo: 'shop' }, prompt: 'Go', outputSchema });
  const results = await RestatePromise.all([turn(), turn()]);
  expect(results.map(({ prUrl }) => prUrl)).toEqual([undefined, pullRequest.url]);
});

test('tools and workflows have stand-ins, and a dry run starts no workflow', async () => {
  const options = { tools: { double: ({ n }) => 2 * n }, workflows: { plan: (input) => input } };
  const ctx = mockContext(options);
  expect(await sdk.callTool(ctx, 'double', { n: 2 })).toEqual({ success: true, data: 4 });
  expect((await sdk.callTool(ctx, 'other')).errorCategory).toBe('not_granted');
  expect((await sdk.runWorkflow(ctx, 'plan', { a: 1 })).deliverable).toEqual({ a: 1 });
  const dry = mockContext({ ...options, loopLaunched: true });
  await expect(sdk.safeRunWorkflow(dry, 'plan')).rejects.toThrow('A dry run');
});

test('a dry run calls no tool, sends nothing, and asks and binds nothing', async () => {
  const ctx = mockContext({
    loopLaunched: true,
    tools: { pay: () => 'Paid' },
    answers: [{ actionId: 'approve' }],
  });
  expect((await sdk.callTool(ctx, 'pay')).data).toEqual({ dryRun: true });
  await sdk.notify(ctx, { text: 'Hello', parseMode: 'plain' });
  await sdk.emitEvent(ctx, 'Paid', {});
  await expect(sdk.awaitApproval(ctx, { title: 'May I?' })).rejects.toThrow(
    'cannot open an approval request',
  );
  await expect(sdk.bindContext(ctx, { chat: 1, context: 'a' })).rejects.toThrow(
    'cannot bind a context',
  );
  expect(ctx.mock).toMatchObject({ messages: [], events: [], requests: [], bindings: [] });
});

test('a step that limits its retries fails as a TerminalError, and any other as it has thrown', async () => {
  const ctx = mockContext({ steps: { pay: () => Promise.reject(new RangeError('Away')) } });
  await expect(ctx.run('pay', () => 1, { maxRetryAttempts: 3 })).rejects.toThrow(
    restate.TerminalError,
  );
  await expect(ctx.run('pay', () => 1)).rejects.toThrow(RangeError);
});
