import { writePath } from './write';

test.each([
  ['order.total', { order: { id: 7 } }, { order: { id: 7, total: 1 } }],
  ['lines[0].quantity', {}, { lines: [{ quantity: 1 }] }],
  ['rates.2024', {}, { rates: { 2024: 1 } }],
  ['rates.7', {}, { rates: { 7: 1 } }],
  ['order.total', { order: 'none' }, undefined],
  ['lines[2]', { lines: [] }, undefined],
])('%s is set in %j as a run would set it', (target, data, expected) => {
  const before = structuredClone(data);
  expect(writePath(target, data, 1)).toEqual(expected);
  expect(data).toEqual(before);
});
