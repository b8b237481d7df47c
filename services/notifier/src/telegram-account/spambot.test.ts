import { startLimitChecks } from './limit-checks';
import { verdictIn } from './spambot';

test.each([
  [
    'Good news, no limits are currently applied to your account. You’re free as a bird!',
    { kind: 'free' },
  ],
  ['Ваш аккаунт свободен от каких-либо ограничений.', { kind: 'free' }],
  [
    'Your account is now limited until 29 Oct 2026, 11:44 UTC.',
    { kind: 'limited', until: new Date('2026-10-29T11:44Z') },
  ],
  ['Your account is now limited until 99 Oct 2026, 11:44 UTC.', { kind: 'limited' }],
  [
    'Some phone numbers may trigger a harsh response from our anti-spam systems.',
    { kind: 'limited' },
  ],
  ['Ваш аккаунт ограничен.', { kind: 'limited' }],
  ['Please use the buttons.', { kind: 'unclear' }],
])('@SpamBot is understood when it says: %s', (answer, verdict) => {
  expect(verdictIn(answer)).toEqual(verdict);
});

test('with no limited account, limits are looked for once a minute or when one is recorded', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const limits = { list: vi.fn(async () => []) };
  const loop = startLimitChecks({}, { database: { isOpen: true }, accounts: {}, limits });
  await vi.advanceTimersByTimeAsync(90_000);
  expect(limits.list).toHaveBeenCalledTimes(2);
  limits.onRecorded();
  await vi.advanceTimersByTimeAsync(0);
  expect(limits.list).toHaveBeenCalledTimes(3);
  await loop.close();
});
