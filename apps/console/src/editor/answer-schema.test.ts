import { fitsTheForm, KINDS } from './answer-schema';

const having = (member) => ({ type: 'object', properties: { member } });

test.each(Object.values(KINDS))('a new field of the kind $label fits the form', ({ blank }) => {
  expect(fitsTheForm(having(blank))).toBe(true);
});

test.each([
  ['a keyword that has no field', having({ type: 'number', multipleOf: 5 })],
  [
    'such a keyword within a list',
    having({ type: 'array', items: { type: 'string', const: 'a' } }),
  ],
  ['choices that are numbers', having({ type: 'integer', enum: [1, 2] })],
  ['a member that may be null', having({ type: ['string', 'null'] })],
  ['members that it does not name', { ...having({ type: 'string' }), additionalProperties: {} }],
  [
    'a required member that it does not describe',
    { ...having({ type: 'string' }), required: ['other'] },
  ],
])('a schema with %s does not fit the form, which would hide that', (_, schema) => {
  expect(fitsTheForm(schema)).toBe(false);
});
