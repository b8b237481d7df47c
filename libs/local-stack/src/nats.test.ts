import { natsConfig } from './nats';

test.each([
  [[2, 9], false],
  [[2, 10], true],
  [[3, 0], true],
])('NATS %j syncs before it acknowledges, if it has that setting', (version, syncs) => {
  expect(natsConfig('token', { version }).includes('sync_interval: always')).toBe(syncs);
});
