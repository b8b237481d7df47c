import { Turn } from '@penstock/api';
import { LEASE_MS, turnOf } from './turns';

const now = new Date(1_000_000);
const long = new Date(now.getTime() - LEASE_MS);
const replica = (id: string, rank: number, more = {}) => ({
  id,
  build: `build ${rank}`,
  rank,
  url: '',
  isBusy: true,
  hasLeft: false,
  since: long,
  seenAt: now,
  hasServed: false,
  ...more,
});
const held = (rank: number, more = {}) => ({
  build: `build ${rank}`,
  checker: null,
  isActive: true,
  ...more,
});

test.each([
  ['the first build is checked', held(0), replica('me', 1), [], Turn.CHECK],
  ['a checked build serves', held(1), replica('me', 1, { hasServed: true }), [], Turn.SERVE],
  [
    'a restart is checked again',
    held(1),
    replica('me', 1),
    [replica('a', 1, { seenAt: long })],
    Turn.CHECK,
  ],
  ['a second replica joins', held(1), replica('me', 1), [replica('a', 1)], Turn.SERVE],
  [
    'one replica checks for all',
    held(1, { isActive: false, checker: 'a' }),
    replica('me', 1),
    [replica('a', 1)],
    Turn.WAIT,
  ],
  [
    'a dead checker is replaced',
    held(1, { isActive: false, checker: 'a' }),
    replica('me', 1),
    [replica('a', 1, { seenAt: long })],
    Turn.CHECK,
  ],
  [
    'a newer build waits for the older to stop',
    held(1),
    replica('me', 2),
    [replica('a', 1)],
    Turn.WAIT,
  ],
  [
    'and is checked once it has',
    held(1),
    replica('me', 2),
    [replica('a', 1, { isBusy: false })],
    Turn.CHECK,
  ],
  [
    'the older one stops for it',
    held(1),
    replica('me', 1, { hasServed: true }),
    [replica('a', 2, { isBusy: false })],
    Turn.STAND_BY,
  ],
  [
    'an older one outwaits a restart of the newer',
    held(2),
    replica('me', 1),
    [replica('a', 2, { hasLeft: true })],
    Turn.STAND_BY,
  ],
  [
    'and an outage of the executor',
    held(2),
    replica('me', 1, { since: now }),
    [replica('a', 2, { seenAt: long })],
    Turn.STAND_BY,
  ],
  [
    'and then is checked',
    held(2),
    replica('me', 1, { hasServed: true }),
    [replica('a', 2, { seenAt: long })],
    Turn.CHECK,
  ],
])('%s', (_, lease, me, others, turn) => {
  expect(turnOf({ now, lease, me, others })).toBe(turn);
});
