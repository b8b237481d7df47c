import { ownerOf } from './ownership';

test.each([
  ['its own name', 'f/pay', ['f/pay'], [], 'f/pay'],
  ['the start of its name', 'f/deep/pay-out', ['f/pay'], [], 'f/pay'],
  ['no start without a hyphen', 'f/payout', ['f/pay'], [], undefined],
  ['none of another feature', 'g/pay', ['f/pay'], [], undefined],
  ['the exact name first', 'f/a/pay-out', ['f/a/pay', 'f/b/pay-out'], ['f/a/pay'], 'f/b/pay-out'],
  [
    'then one with a primary',
    'f/a/pay-out-log',
    ['f/a/pay-out', 'f/b/pay'],
    ['f/b/pay'],
    'f/b/pay',
  ],
  [
    'then one in its folder',
    'f/a/pay-out-log',
    ['f/b/pay-out', 'f/a/pay'],
    ['f/b/pay-out', 'f/a/pay'],
    'f/a/pay',
  ],
  ['then the longest', 'f/pay-out-log', ['f/pay', 'f/pay-out'], [], 'f/pay-out'],
])('a pipeline file belongs to %s', (_, file, scenarios, primaries, owner) => {
  const [pipeline, ...others] = [file, ...primaries].map((each) => `${each}.pipeline.ts`);
  const files = scenarios.map((each) => `${each}.scenario.md`);
  expect(ownerOf(pipeline, files, [pipeline, ...others])).toBe(owner && `${owner}.scenario.md`);
});
