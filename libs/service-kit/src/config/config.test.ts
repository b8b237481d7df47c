import { readConfig, setting } from './config';

test.each([
  ['60', 60_000],
  ['1.5', 1500],
  ['2500ms', 2500],
  [' 5m ', 300_000],
])('the duration %j', (value, ms) => {
  expect(readConfig({ LIMIT: value }, { LIMIT: setting.duration() }).LIMIT).toBe(ms);
});

test('sizes take units, and an empty variable takes its default', () => {
  const shape = { A: setting.bytes(), PENSTOCK_STREAM_MAX_BYTES: setting.bytes() };
  expect(readConfig({ A: '4MiB', PENSTOCK_STREAM_MAX_BYTES: '' }, shape)).toEqual({
    A: 4_194_304,
    PENSTOCK_STREAM_MAX_BYTES: 1_073_741_824,
  });
});

test('every bad variable is named, and no value is shown', () => {
  const shape = {
    KEY: setting.credential(),
    URL: setting.url('nats'),
    PORT: setting.integer(0, 9),
  };
  expect(() => readConfig({ KEY: 'hunter2', PORT: '1.5' }, shape)).toThrow(
    new Error(
      [
        'KEY must be 32 or more characters, with no space.',
        'URL is not set.',
        'PORT must be a whole number from 0 to 9.',
      ].join('\n'),
    ),
  );
});

test('a URL whose password cannot be decoded is refused by name', () => {
  const read = (URL) => readConfig({ URL }, { URL: setting.url('postgres') }).URL;
  expect(read('postgres://me:100%25pw@db/x')).toBe('postgres://me:100%25pw@db/x');
  expect(() => read('postgres://me:100%pw@db/x')).toThrow(
    new Error('URL must have each % in its user and password written as %25.'),
  );
});
