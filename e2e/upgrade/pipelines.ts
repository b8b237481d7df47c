import { chain, nodes, scenario } from '@penstock/test-harness';

// The pipelines that the last release is given. They may use only what that release has.

export const FEATURES = {
  'desk.context.md': 'We sell bolts.',
  ...scenario(
    'tab',
    `run: async (ctx, amount) => {
      const amounts = [...((await ctx.get('amounts')) ?? []), amount];
      ctx.set('amounts', amounts);
      return amounts;
    }`,
    { kind: 'object' },
  ),
  ...scenario(
    'checkout',
    `run: async (ctx, input) => {
      const tab = ctx.objectClient({ name: 'tab' }, 'table-1');
      await tab.run(input.amount);
      const receipt = await ctx.run('charge', () => post(input.url));
      await sdk.kvSet(ctx, 'receipts', 'last', receipt);
      const { actionId } = await sdk.awaitApproval(ctx, { title: 'Add a tip?' });
      return { actionId, tab: await tab.run(5), kept: await sdk.kvGet(ctx, 'receipts', 'last') };
    }`,
  ),
  // It puts numbers that a double cannot hold into its state and into a call, which Restate
  // compares with the journal on each replay.
  ...scenario(
    'ledger',
    `run: async (ctx, entry) => {
      ctx.set('entry', entry);
      await ctx.objectClient({ name: 'tab' }, 'ledger').run(entry);
      await sdk.awaitApproval(ctx, { title: 'Book it?' });
      return 'booked';
    }`,
    { kind: 'workflow' },
  ),
};

const approval = (title, more = {}) => ({
  id: 'ask',
  type: 'approval',
  config: { title, ...more },
});

export const packing = (url) =>
  chain(nodes.post(url, '{{order}}'), approval('Pack it?'), nodes.set('label', 'ZX-1'));

export const shipping = (url) =>
  chain(
    nodes.post(url, '{{order}}', 'reserve'),
    nodes.child('pack'),
    nodes.status('Shipped'),
    nodes.post(url, '{{fromChild.label}}', 'confirm'),
  );

/** The last release leaves this target as it is when its source is missing. */
const copying = (target) => ({
  id: 'copy',
  type: 'transform',
  config: { set: [{ target, from: 'row.freight' }] },
});

/**
 * Its first request succeeds and its second fails, so that a replay has a result to reuse. Under
 * this commit's rules, the first would have another body, and so would be sent again.
 */
export const invoicing = (createUrl, sendUrl) =>
  chain(
    copying('order.total'),
    nodes.post(createUrl, { order: '{{order}}', folder: '\\{{order.id}}' }, 'create'),
    nodes.post(sendUrl, '{{order}}', 'send'),
  );

const asking = (id, conditions) => ({ id, type: 'if', config: { conditions } });

/** Before it waits, it depends on a missing source, on times of day, and on a `\` before `{{`. */
export const freighting = {
  nodes: [
    copying('freight'),
    asking('has', { field: 'freight', op: 'exists' }),
    asking('late', { field: 'at', op: 'gte', value: '17:00' }),
    {
      id: 'file',
      type: 'transform',
      config: { set: [{ target: 'folder', template: 'C:\\{{freight}}' }] },
    },
    approval('Charge the freight?'),
  ],
  edges: [
    { from: 'copy', to: 'has' },
    { from: 'has', to: 'late', branch: 'then' },
    { from: 'late', to: 'file', branch: 'unknown' },
    { from: 'file', to: 'ask' },
  ],
};

const requiring = (conditions) => chain({ id: 'check', type: 'validate', config: { conditions } });

/** Gates that the last release saves and this commit would refuse, with what each must answer. */
export const LENIENT_GATES = [
  {
    key: 'reads-vars',
    definition: requiring({ field: 'total', op: 'lte', valueFrom: 'vars.MAX' }),
    input: { total: 5, vars: { MAX: 9 } },
    answer: { status: 'SUCCEEDED' },
  },
  {
    key: 'never-holds',
    definition: requiring({ field: 'total', op: 'lte', value: '1,000' }),
    input: { total: 5 },
    answer: { errorClass: 'rejected' },
  },
  {
    key: 'has-a-filter',
    definition: chain({
      id: 'trim',
      type: 'transform',
      config: { set: [{ target: 'email', template: '{{email | trim}}' }] },
    }),
    input: { email: 'a@example.com' },
    answer: { errorClass: 'missing_value' },
  },
  {
    key: 'waits',
    definition: chain(nodes.wait(1)),
    input: {},
    answer: { code: 'FAILED_PRECONDITION' },
  },
];
