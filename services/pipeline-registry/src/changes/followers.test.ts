import { Followers } from './followers';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test('a change ends the held polls, and waits until every follower has it', async () => {
  const followers = new Followers();
  const polls = [followers.hold('gate', 1n), followers.hold('runner', 1n)];
  const done = vi.fn();
  const telling = followers.notify(2n).then(done);
  expect(await Promise.all(polls)).toEqual([true, true]);

  void followers.hold('gate', 2n);
  await vi.advanceTimersByTimeAsync(1);
  expect(done).not.toHaveBeenCalled();
  void followers.hold('runner', 2n);
  await telling;
});

test('neither a poll nor a change waits for long', async () => {
  const followers = new Followers();
  const quiet = followers.hold('gone', 1n);
  await vi.advanceTimersByTimeAsync(250);
  expect(await quiet).toBe(false);

  const telling = followers.notify(2n);
  await vi.advanceTimersByTimeAsync(200);
  await expect(telling).resolves.toBeUndefined();
});
