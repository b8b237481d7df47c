import type { JsonObject } from '@penstock/json';

const rule = (code: string, formula: string, message: string) => ({
  code,
  conditions: { formula },
  message,
});
const only = (node: JsonObject) => ({ nodes: [node], edges: [] });

/** Rules for a new organization to start from. Each opens in the editor, and is not saved until its author says so. */
export const EXAMPLES: (JsonObject & { key: string; name: string; about: string })[] = [
  {
    key: 'order-checks',
    name: 'Order checks',
    about: 'Refuses a small or empty order, and says every reason at once.',
    trigger: 'order.pre',
    definition: only({
      id: 'checks',
      name: 'Checks',
      type: 'rules',
      config: {
        rules: [
          rule('MIN_TOTAL', 'order.total >= 50', 'An order must come to at least 50'),
          rule('NO_ITEMS', 'order.items.length > 0', 'An order needs at least one item'),
        ],
      },
    }),
    tests: [
      {
        name: 'A small order is refused',
        input: { order: { total: 20, items: [{ sku: 'A-1' }] } },
        expect: { outcome: 'rejected', violations: ['MIN_TOTAL'] },
      },
    ],
  },
  {
    key: 'freight',
    name: 'Freight',
    about: 'Looks up the price of a delivery in a table, by its weight.',
    trigger: 'quote.pre',
    definition: only({
      id: 'freight',
      name: 'Price by weight',
      type: 'decision-table',
      config: {
        inputs: [{ name: 'kg', type: 'number', from: 'order.kg' }],
        outputs: [{ name: 'price', type: 'number', target: 'order.freight' }],
        rows: [
          { kg: '< 10', price: 12.5 },
          { kg: '[10..30)', price: 25 },
          { kg: '>= 30', price: 60 },
        ],
      },
    }),
    tests: [
      {
        name: 'A light parcel',
        input: { order: { kg: 2 } },
        expect: { output: { order: { freight: 12.5 } } },
      },
    ],
  },
  {
    key: 'refund-approval',
    name: 'Refund approval',
    about: 'Asks a person about any refund over 500.',
    trigger: 'event.RefundAsked',
    definition: {
      nodes: [
        {
          id: 'large',
          name: 'Is it large?',
          type: 'if',
          config: { conditions: { field: 'amount', op: 'gt', value: 500 } },
        },
        {
          id: 'ask',
          name: 'Ask for approval',
          type: 'approval',
          config: { title: 'Refund {{amount}}?' },
        },
      ],
      edges: [{ from: 'large', to: 'ask', branch: 'then' }],
    },
    tests: [
      { name: 'A small refund needs nobody', input: { amount: 40 }, expect: { path: ['large'] } },
    ],
  },
];
