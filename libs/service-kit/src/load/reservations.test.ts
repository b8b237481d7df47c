import { Reservations } from './reservations';

const MIB = 1024 * 1024;
let reservations;
let granted;

beforeEach(() => {
  vi.useFakeTimers();
  [reservations, granted] = [new Reservations(), []];
});
afterEach(() => vi.useRealTimers());

async function reserve(tenant, name = tenant, signal = new AbortController().signal) {
  const isGranted = await reservations.reserve(tenant, 4 * MIB, () => signal);
  if (isGranted) granted.push(name);
  return isGranted;
}

const takeShare = (tenant) => Promise.all([1, 2, 3, 4].map(() => reserve(tenant)));

test("past its share a tenant's calls wait in order, and another tenant's do not", async () => {
  await takeShare('a');
  const waiting = [reserve('a', 'first'), reserve('a', 'second')];
  await reserve('b');
  expect(granted.slice(4)).toEqual(['b']);

  for (const tenant of ['b', 'a', 'a']) reservations.release(tenant, 4 * MIB);
  await Promise.all(waiting);
  expect(granted.slice(5)).toEqual(['first', 'second']);
});

test('a call is refused at once behind a line that does not move, and none waits for ever', async () => {
  await takeShare('a');
  const first = reserve('a');
  await vi.advanceTimersByTimeAsync(2000);
  expect(await reserve('a')).toBe(false);
  await vi.advanceTimersByTimeAsync(18_000);
  expect(await first).toBe(false);
});

test('a line is bounded in length', async () => {
  await takeShare('a');
  const line = Array.from({ length: 128 }, () => reserve('a'));
  expect(await reserve('a')).toBe(false);
  reservations.release('a', 4 * MIB);
  expect(await line[0]).toBe(true);
});

test('a caller that has gone gives up its place', async () => {
  await takeShare('a');
  const gone = new AbortController();
  const waiting = [reserve('a', 'gone', gone.signal), reserve('a', 'next')];
  gone.abort();
  reservations.release('a', 4 * MIB);
  expect(await Promise.all(waiting)).toEqual([false, true]);
});
