import { FairScheduler } from './scheduler';

// The clock moves only as the calls say, so that the order does not depend on the machine.
let now;
let scheduler;
let started;

beforeEach(() => {
  [now, scheduler, started] = [0, new FairScheduler(), []];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
});
afterEach(() => vi.restoreAllMocks());

function calls(tenant, count, takesMs) {
  return Array.from({ length: count }, async () => {
    await scheduler.wait(tenant);
    now += takesMs;
    started.push(tenant);
  });
}

test("a tenant's call does not wait behind another tenant's queue", async () => {
  await Promise.all([...calls('busy', 1000, 0.25), ...calls('quiet', 1, 0.25)]);
  expect(started.indexOf('quiet')).toBe(2);
});

test('tenants get the same time, and not the same number of calls', async () => {
  await Promise.all([...calls('slow', 100, 2), ...calls('quick', 400, 0.25)]);
  const meanwhile = started.slice(0, started.lastIndexOf('quick'));
  expect(meanwhile.filter((tenant) => tenant === 'slow')).toHaveLength(50);
});

test('the event loop turns between slices, however long the queue is', async () => {
  const all = Promise.all(calls('busy', 100, 1));
  await new Promise(setImmediate);
  await new Promise(setImmediate);
  expect(started.length).toBeLessThan(10);
  await all;
  expect(started).toHaveLength(100);
});

test('a tenant that rests after a long call has its other calls started afterwards', async () => {
  await Promise.all([...calls('heavy', 3, 30), ...calls('light', 5, 0.25)]);
  expect(started).toEqual(['heavy', ...Array(5).fill('light'), 'heavy', 'heavy']);
});
