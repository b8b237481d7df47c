import { setImmediate as nextTurn } from 'node:timers/promises';
import { fingerprintOf, LookupLimit } from './lookup-limit';

/** A limit that knows the key `right`, whose registry answers wrong keys only when it is told to. */
function slowRegistry() {
  const time = { now: 0 };
  const limit = new LookupLimit(
    async () => new Set([fingerprintOf('right')]),
    () => time.now,
  );
  const asked = [];
  let answer;
  const answered = new Promise((resolve) => (answer = () => resolve('unknown')));
  const flood = (count) =>
    Array.from({ length: count }, (_, index) =>
      limit
        .run(`wrong-${index}`, () => {
          asked.push(index);
          return answered;
        })
        .catch(({ reason }) => reason),
    );
  return { time, limit, asked, answer, flood };
}

const countOf = (outcomes, outcome) => outcomes.filter((each) => each === outcome).length;

test('a right key is looked up ahead of a flood, which reaches the registry four at a time', async () => {
  const { limit, asked, answer, flood } = slowRegistry();
  const flooding = flood(400);

  expect(await limit.run('right', async () => 'holder')).toBe('holder');
  await nextTurn();
  expect(asked).toHaveLength(4);

  answer();
  const outcomes = await Promise.all(flooding);
  expect([countOf(outcomes, 'unknown'), countOf(outcomes, 'RATE_LIMITED')]).toEqual([50, 350]);
});

test('wrong keys do not pile up while the registry is slow', async () => {
  const { time, answer, flood } = slowRegistry();
  const flooding = [];
  for (; time.now < 10_000; time.now += 1000) {
    flooding.push(...flood(50));
    await nextTurn();
  }

  answer();
  expect(countOf(await Promise.all(flooding), 'unknown')).toBe(54);
});
