import { chain, nodes, scenario, toolFile } from '@penstock/test-harness';

// Each piece of work has a name. Whatever it does outside, it posts to the partner with that name.

/** The partner is slow to answer these, which keeps eager runs under way. */
export const SLOW_EFFECTS = ['first', 'second', 'third'];

export const graphsFor = (url) => {
  const post = (effect, id) => nodes.post(url, { name: '{{name}}', effect }, id);
  const approval = { id: 'ask', type: 'approval', config: { title: '{{name}}' } };
  return {
    gate: { trigger: 'check', definition: chain(nodes.atLeast(50)) },
    placed: {
      trigger: 'event.Placed',
      definition: chain(
        post('placed'),
        nodes.wait(200),
        nodes.status('Sent'),
        nodes.emit('Followed', { payloadFrom: '$root' }),
      ),
    },
    followed: { trigger: 'event.Followed', definition: chain(post('followed')) },
    eager: { trigger: 'eager', definition: chain(...SLOW_EFFECTS.map((each) => post(each, each))) },
    // Its event is sent once it has been accepted. It then rejects the work, and undoes both steps.
    undone: {
      trigger: 'undone',
      definition: chain(
        ...['book', 'reserve'].map((effect) => ({
          ...post(effect, effect),
          undo: { type: 'http-request', config: post(`undo ${effect}`).config },
        })),
        {
          id: 'paid',
          type: 'wait-for-event',
          config: { resource: 'work:{{name}}', timeoutMs: 86_400_000 },
        },
        post('paid', 'after'),
        { id: 'reject', type: 'fail', config: { message: 'Called off' } },
      ),
    },
    approved: {
      trigger: 'approved',
      definition: {
        nodes: [approval, post('approved')],
        edges: [{ from: 'ask', to: 'post', branch: 'approve' }],
      },
    },
  };
};

const posting = (url, effect, key) =>
  `fetch('${url}', { method: 'POST', headers: { 'idempotency-key': ${key} }, body: JSON.stringify({ name, effect: '${effect}' }) }).then(({ ok }) => ok)`;

export const featuresFor = (url, model) => ({
  'penstock.yaml': JSON.stringify({
    models: { fast: { ...model, maxAttempts: 50 } },
    tools: { callsPerMinute: 10_000 },
  }),
  ...scenario(
    'coded',
    `run: async (ctx, { name }) => {
      await ctx.run('post', () => ${posting(url, 'coded', 'ctx.runRef.runId')});
      await sdk.awaitApproval(ctx, { title: name });
      await sdk.recordSpend(ctx, { service: 'partner', costUsd: 1 });
      await sdk.emitEvent(ctx, 'Followed', { name });
    }`,
  ),
  ...scenario(
    'delegated',
    `run: (ctx, { name, prompt }) => sdk.runAgent(ctx, { prompt: name + ' ' + prompt })`,
    {
      frontmatter: 'tools: post',
    },
  ),
  ...toolFile(
    'post',
    `({ name }, { idempotencyKey }) => ${posting(url, 'tool', 'idempotencyKey')}`,
  ),
});

/** What each kind of work must have done at the end: its runs by pipeline, and its effects. */
export const EXPECTED = {
  event: { runs: ['followed', 'placed'], effects: ['followed', 'placed'] },
  eager: { runs: ['eager'], effects: SLOW_EFFECTS },
  undone: { runs: ['undone'], effects: ['book', 'paid', 'reserve', 'undo book', 'undo reserve'] },
  approved: { runs: ['approved'], effects: ['approved'] },
  coded: { runs: ['coded', 'followed'], effects: ['coded', 'followed'], costUsd: 1 },
  delegated: { runs: ['agent', 'delegated'], effects: ['tool'], costUsd: 0.003 },
};
