import { unavailable } from '@penstock/api';
import { Batcher } from './batcher';

const outcomesOf = async (promises) =>
  (await Promise.allSettled(promises)).map(({ status }) => status);

test('items that come together share a write, within its size', async () => {
  const batches = [];
  const batcher = new Batcher(async (items) => void batches.push(items));
  const sizes = { a: 1, b: 1, c: 1, huge: 9e6, d: 1 };
  await Promise.all(Object.entries(sizes).map(([item, bytes]) => batcher.add(item, bytes)));
  expect(batches).toEqual([['a', 'b', 'c'], ['huge'], ['d']]);
});

test("one item's fault fails it alone, and an outage fails all that wait", async () => {
  const batcher = new Batcher(async (items) => {
    if (items.includes('bad')) throw new Error('Bad');
    if (items.includes('outage')) throw unavailable('Away.');
  });
  const add = (...items) => outcomesOf(items.map((item) => batcher.add(item)));
  expect(await add('a', 'b', 'bad', 'c')).toEqual([
    'fulfilled',
    'fulfilled',
    'rejected',
    'fulfilled',
  ]);
  expect(await add('outage', 'a')).toEqual(['rejected', 'rejected']);
  expect(await add('a')).toEqual(['fulfilled']);
});
