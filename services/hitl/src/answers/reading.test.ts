import { requestSpecOf } from '@penstock/api';
import { DEFAULT_LIMITS } from '@penstock/validation';
import { readReply } from './reading';

const read = (options, reply) =>
  readReply(requestSpecOf('approval', { title: 'Well?', ...options }), reply, {}, DEFAULT_LIMITS);

const stored = (properties, data) =>
  read({ responseSchema: { properties } }, { action: 'approve', dataJson: data }).dataJson;

const responseSchema = { type: 'object', required: ['amount'] };

test('every action but Deny needs the data, unless a page gathers it', () => {
  const actions = ['hold', 'deny'];
  expect(() => read({ responseSchema, actions }, { action: 'hold' })).toThrow('data.amount');
  for (const dataJson of ['', '{}']) {
    expect(read({ responseSchema }, { action: 'deny', dataJson }).dataJson).toBe('');
  }
  const widget = { html: 'Hello' };
  expect(read({ responseSchema, widget }, { action: 'approve' }).dataJson).toBe('');
});

test.each([
  ['is filled in', { rush: { default: true } }, '', '{"rush":true}'],
  ['yields to what is given', { rush: { default: true } }, '{"rush":null}', '{"rush":null}'],
  [
    'is filled in within objects and lists',
    { lines: { items: { properties: { count: { default: 1 } } } } },
    '{"lines":[{},{"count":9007199254740993}]}',
    '{"lines":[{"count":1},{"count":9007199254740993}]}',
  ],
  [
    'that breaks its own schema is left out',
    { to: { type: 'string', format: 'email', default: '' }, rush: { default: true } },
    '',
    '{"rush":true}',
  ],
])('a default %s', (_, properties, given, expected) => {
  expect(stored(properties, given)).toBe(expected);
});

test('defaults cannot make the data grow without bound', () => {
  const lines = { items: { properties: { text: { default: 'a'.repeat(50_000) } } } };
  expect(() => stored({ lines }, '{"lines":[{},{}]}')).toThrow('larger than the limit');
});

describe('the review page', () => {
  const widget = { file: 'ui://penstock/review' };
  const submit = (verdict) => ({
    action: 'widget',
    dataJson: JSON.stringify({ verdict, note: 'Why' }),
  });

  test.each([{}, { actions: ['ship'] }, { responseSchema }])('denies, with %j', (options) => {
    expect(read({ widget, ...options }, submit('deny'))).toEqual({
      actionId: 'deny',
      note: 'Why',
      dataJson: '{"verdict":"deny","note":"Why"}',
    });
  });

  test("approves with the page's action, and another page's verdict is only data", () => {
    expect(read({ widget }, submit('approve')).actionId).toBe('widget');
    expect(read({ widget: { html: 'Hello' } }, submit('deny')).actionId).toBe('widget');
  });
});
