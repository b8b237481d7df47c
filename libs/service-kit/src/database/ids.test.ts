import { derivedId, firstIdAt, idMaker, timeOfId } from './ids';

test('ids rise within a millisecond, tell their time, and lie between its bounds', () => {
  const now = Date.parse('2027-03-01T12:00:00.123Z');
  const ids = Array.from(
    { length: 1000 },
    idMaker(() => now),
  );
  const bounded = [firstIdAt(now), ...ids, firstIdAt(now + 1)];
  expect(bounded.toSorted()).toEqual(bounded);
  expect(new Set(ids).size).toBe(1000);
  expect(new Set(ids.map(timeOfId))).toEqual(new Set([now]));
});

test('a derived id keeps its recipe', () => {
  expect(derivedId('019b7a6e-0000-7000-8000-000000000000', 'name')).toBe(
    '9c21c1ad-afdb-8c10-a7ea-b0ec1fe489e3',
  );
});
