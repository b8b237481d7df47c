import { retryAfterMs } from '@penstock/service-kit/egress/statuses';
import { backoffAfter } from './retries';

const POLICY = { maxAttempts: 5, initialMs: 1000, maxMs: 5000 };
const retryable = (afterMs = 0) => ({ retryable: { afterMs } });

test('the backoff doubles up to its ceiling, with up to a tenth more, and then gives up', () => {
  const shares = [1000, 2000, 4000].map(
    (least, index) => backoffAfter(index + 1, retryable(), POLICY) / least,
  );
  expect(shares.every((share) => share >= 1 && share <= 1.1)).toBe(true);
  expect(backoffAfter(4, retryable(), POLICY)).toBe(5000);
  expect(backoffAfter(5, retryable(), POLICY)).toBeUndefined();
  expect(backoffAfter(1, {}, POLICY)).toBeUndefined();
});

test('Retry-After outranks the ceiling, for up to a day', () => {
  expect(backoffAfter(1, retryable(90_000), POLICY)).toBe(90_000);
  expect(backoffAfter(1, retryable(1e15), POLICY)).toBe(86_400_000);
});

test.each([
  ['120', 120_000],
  ['Mon, 01 Mar 2027 12:00:30 GMT', 30_000],
  ['Mon, 01 Mar 2027 11:00:00 GMT', 0],
  ['soon', 0],
  [undefined, 0],
])('Retry-After: %s is %d ms', (header, ms) => {
  expect(retryAfterMs(header, Date.parse('2027-03-01T12:00:00Z'))).toBe(ms);
});
