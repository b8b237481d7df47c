import { parsePlain, printPlain } from '.';

test('an integer that a double cannot hold is read as a string, and a bigint is printed as digits', () => {
  const text = '{"ids":[9007199254740993,9007199254740991],"rate":0.10000000000000001}';
  expect(parsePlain(text)).toEqual({ ids: ['9007199254740993', 9007199254740991], rate: 0.1 });
  expect(printPlain({ id: 9007199254740993n, at: new Date(0) })).toBe(
    '{"id":9007199254740993,"at":"1970-01-01T00:00:00.000Z"}',
  );
});
