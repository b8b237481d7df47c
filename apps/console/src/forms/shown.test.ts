import { asShown, startOf } from './shown';

const object = (properties, required = []) => ({ type: 'object', properties, required });
const TICKED = { type: 'boolean', default: true };
const TAGS = { type: 'array', items: { type: 'string' }, default: ['new'] };

test.each([
  ['a box that is ticked by default', object({ rush: TICKED }), { rush: true }],
  ['an unticked box', object({ gift: { type: 'boolean' } }), { gift: false }],
  ['a required list with a default', object({ tags: TAGS }, ['tags']), { tags: ['new'] }],
  ['a group', object({ post: object({ rush: TICKED }) }), { post: { rush: true } }],
  [
    'a group that lacks what it needs',
    object({ post: object({ rush: TICKED, to: { type: 'string' } }, ['to']) }),
    {},
  ],
  [
    'a default behind a reference',
    { ...object({ rush: { $ref: '#/$defs/rush' } }), $defs: { rush: TICKED } },
    { rush: true },
  ],
  ['a schema that contains itself', object({ parent: { $ref: '#' } }), {}],
  ['an empty default', object({ to: { type: 'string', default: null } }), {}],
])('an untouched form with %s sends what it shows', (_, schema, expected) => {
  expect(asShown(schema, startOf(schema))).toEqual(expected);
});

test('a list that was emptied stays empty, and a field that was emptied shows its default', () => {
  const schema = object({ tags: TAGS, days: { type: 'integer', default: 30 } });
  expect(asShown(schema, {})).toEqual({ tags: [], days: 30 });
});
