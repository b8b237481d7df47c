import { SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { parseJson, printJson, printPair } from '.';

test('each of the two texts is what printJson gives', () => {
  const value = fc.jsonValue({ maxDepth: 3 });
  const exact = parseJson('12345678901234567890');
  const around = (shared, own) => ({ shared, ['__proto__']: [own, exact], none: undefined, own });
  fc.assert(
    fc.property(value, value, fc.option(value, { nil: undefined }), (shared, left, right) => {
      const pair = [around(shared, left), around(shared, right)];
      expect(printPair(...pair)).toEqual(pair.map((each) => printJson(each)));
    }),
    SEEDED,
  );
});
