import { RateLimit } from './rate-limit';

test("an organization gets a second's worth at once, then its rate, and takes from no other", () => {
  const limit = new RateLimit(2);
  limit.take('a', 0);
  limit.take('a', 0);
  expect(() => limit.take('a', 499)).toThrow('limit of 2 requests a second');
  limit.take('b', 499);
  limit.take('a', 501);
  expect(() => limit.take('a', 501)).toThrow('limit of 2 requests a second');
});
