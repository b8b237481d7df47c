import { Timetable } from './timetable';

function dueTimes(cron, zone, from, until) {
  const timetable = new Timetable(cron, zone);
  const times = [];
  for (
    let at = timetable.nextAfter(Date.parse(from));
    at < Date.parse(until);
    at = timetable.nextAfter(at)
  ) {
    times.push(new Date(at).toISOString().slice(5, 16));
  }
  return times;
}

const SPRING = ['2027-03-14T05:00Z', '2027-03-14T09:00Z'];
const AUTUMN = ['2027-11-07T04:00Z', '2027-11-07T08:00Z'];

// New York's clocks jump from 02:00 to 03:00 at 07:00Z, and go back from 02:00 to 01:00 at 06:00Z.
test.each([
  ['30 2 * * *', SPRING, ['03-14T07:00']],
  ['0,30 2,3 * * *', SPRING, ['03-14T07:00', '03-14T07:30']],
  ['*/20 2 * * *', SPRING, ['03-14T07:00']],
  ['0 */2 * * *', SPRING, ['03-14T07:00', '03-14T08:00']],
  ['0 * * * *', SPRING, ['03-14T06:00', '03-14T07:00', '03-14T08:00']],
  ['30 3 * * *', SPRING, ['03-14T07:30']],
  ['30 1 * * *', AUTUMN, ['11-07T05:30']],
  ['30 1,2 * * *', AUTUMN, ['11-07T05:30', '11-07T07:30']],
  ['30 * * * *', AUTUMN, ['11-07T04:30', '11-07T05:30', '11-07T06:30', '11-07T07:30']],
])('%s in New York, over %j', (cron, range, expected) => {
  expect(dueTimes(cron, 'America/New_York', ...range)).toEqual(expected);
});

test.each([
  ['15 2 * * *', 'Australia/Lord_Howe', '2027-10-02T00:00Z', '2027-10-03T00:00Z', '10-02T15:30'],
  ['0 0 * * *', 'America/Santiago', '2027-09-04T12:00Z', '2027-09-05T12:00Z', '09-05T04:00'],
  ['30 23 * * *', 'America/Nuuk', '2027-03-27T12:00Z', '2027-03-28T12:00Z', '03-28T01:00'],
])('%s in %s is due at the jump', (cron, zone, from, until, expected) => {
  expect(dueTimes(cron, zone, from, until)).toEqual([expected]);
});

test('the latest missed time is found without walking through the others', () => {
  const latest = (cron, known, now) =>
    new Date(
      new Timetable(cron, 'America/New_York').latestUpTo(Date.parse(now), Date.parse(known)),
    ).toISOString();
  expect(latest('* * * * * *', '2020-01-01T00:00Z', '2027-03-14T07:10:00.500Z')).toBe(
    '2027-03-14T07:10:00.000Z',
  );
  expect(latest('30 2 * * *', '2027-03-01T07:30Z', '2027-03-14T07:40Z')).toBe(
    '2027-03-14T07:00:00.000Z',
  );
  expect(latest('30 1 * * *', '2027-11-01T05:30Z', '2027-11-07T06:40Z')).toBe(
    '2027-11-07T05:30:00.000Z',
  );
});
