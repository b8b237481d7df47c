import type { Partner } from './fakes/partner';
import { scenario } from './features';
import { chain, nodes } from './graphs';

// Runs that park after writing each kind of journal entry that is Penstock's own.

const LONG = 365 * 86_400_000;

export function graphsFor(partner: Partner) {
  const { url } = partner.route();
  const busy = partner.route(() => ({ status: 503 })).url;
  const retry = { initialMs: 600_000, maxMs: 600_000 };
  return {
    waits: chain(
      nodes.atLeast(1),
      nodes.request(url),
      nodes.status('Sent', { immediate: true }),
      nodes.wait(1, 'briefly'),
      nodes.set('a', 1),
      nodes.wait(LONG),
    ),
    loops: chain(
      nodes.forEach(chain(nodes.post(url, '{{item}}'), nodes.wait(LONG)), { concurrency: 2 }),
    ),
    retries: chain(Object.assign(nodes.request(busy), { retry })),
    calls: chain(nodes.child('waits')),
    listens: {
      nodes: [
        { id: 'lapse', type: 'wait-for-event', config: { resource: 'none', timeoutMs: 1 } },
        { id: 'listen', type: 'wait-for-event', config: { resource: 'none', timeoutMs: LONG } },
      ],
      edges: [{ from: 'lapse', to: 'listen', branch: 'timeout' }],
    },
    undoes: chain(
      Object.assign(nodes.post(url, 1, 'first'), {
        undo: { type: 'http-request', config: nodes.post(busy).config, retry },
      }),
      Object.assign(nodes.post(url, 2, 'second'), {
        undo: { type: 'http-request', config: nodes.post(url).config },
      }),
      nodes.atLeast(100),
    ),
    asks: {
      nodes: [
        { id: 'say', type: 'notify', config: { text: 'Hi', parseMode: 'plain' } },
        { id: 'lapse', type: 'approval', config: { title: 'Now?', expiresInMs: 1 } },
        { id: 'ask', type: 'approval', config: { title: 'Later?' } },
      ],
      edges: [
        { from: 'say', to: 'lapse' },
        { from: 'lapse', to: 'ask', branch: 'expired' },
      ],
    },
  };
}

export const FEATURES = {
  ...scenario(
    'parked-service',
    `run: async (ctx) => {
      const read = await ctx.run(ctx.rand.uuidv4(), () => ({ name: 'read' }));
      await ctx.run(read.name, () => { throw new TerminalError('No'); }).catch(() => {});
      await ctx.date.now();
      await RestatePromise.all([sdk.kvSet(ctx, 'a', 'b', 'kept'), sdk.kvDelete(ctx, 'a', 'c')]);
      await ctx.run(await sdk.kvGet(ctx, 'a', 'b'), () => {});
      await sdk.emitEvent(ctx, 'Parked', {}, { resources: ['thing'] });
      await sdk.recordSpend(ctx, { service: 'maps', costUsd: 1 });
      await ctx.run((await sdk.runGate(ctx, 'none', {})).verdict, () => {});
      await sdk.reportProgress(ctx, { percentage: 1 });
      await ctx.run((await sdk.waitForResource(ctx, 'thing', { timeoutMs: 1, sinceMs: 0 })).kind, () => {});
      await ctx.objectClient({ name: 'parked-object' }, 'k').run(ctx.runRef);
    }`,
  ),
  ...scenario(
    'parked-object',
    `run: async (ctx) => {
      ctx.set('seen', [await ctx.get('seen'), ctx.rand.random(), ctx.runRef]);
      const news = await sdk.subscribeResource(ctx, 'other', { name: 'news', expiresAtMs: 4e12 });
      await news.next({ timeoutMs: 1 });
      await news.next();
    }`,
    { kind: 'object' },
  ),
  ...scenario(
    'parked-asking',
    `run: async (ctx) => {
      await sdk.notify(ctx, { text: 'Hi', parseMode: 'plain' });
      await sdk.requestApproval(ctx, { title: 'Aside?' });
      const lapsed = await sdk.awaitApproval(ctx, { title: 'Now?', expiresInMs: 1 }).catch((error) => error);
      await ctx.run(lapsed.message.slice(0, 7), () => {});
      await RestatePromise.all([
        sdk.askQuestion(ctx, { title: 'Which?' }),
        sdk.requestGrant(ctx, { title: 'May I?', capabilities: ['files'] }),
        sdk.requestInput(ctx, { title: 'What?', inputSchema: {} }),
      ]);
    }`,
  ),
  ...scenario(
    'parked-page',
    `run: async (ctx) => {
      await ctx.run((await sdk.callTool(ctx, 'none')).errorCategory, () => {});
      const { widgetId, expiresAt } = await sdk.openWidget(ctx, { html: '<p>' });
      await sdk.attachWidgetMedia(ctx, { widgetId, name: 'a.txt', load: () => 'a' });
      await ctx.run(String((await sdk.updateWidget(ctx, { widgetId, state: 1 })).wasOpen), () => {});
      await sdk.unbindContext(ctx, { chat: 1, context: 'any' });
      const page = await sdk.widgetEvents(ctx, widgetId, { expiresAtMs: expiresAt });
      await ctx.run((await page.next({ timeoutMs: 1 })).kind, () => {});
      await page.next();
    }`,
  ),
  ...scenario(
    'parked-workflow',
    `run: sdk.withInputSchema.workflow(z.object({ total: z.number() }), async (ctx, { total }) => {
      await ctx.run('total ' + total, () => 2n ** 64n);
      await RestatePromise.race([ctx.awakeable().promise, ctx.promise('decision').get()]);
    })`,
    { kind: 'workflow' },
  ),
};

const input = { total: 5, items: [1, 2, 3] };

export const STARTS = [
  { pipeline: 'waits', input, subject: { type: 'order', id: '1' } },
  ...[
    'loops',
    'retries',
    'calls',
    'listens',
    'undoes',
    'asks',
    'parked-asking',
    'parked-service',
    'parked-page',
    'parked-workflow',
  ].map((pipeline) => ({
    pipeline,
    input,
  })),
];
