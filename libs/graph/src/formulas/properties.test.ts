import { ExactNumber, printJson } from '@penstock/json';
import { chain, interpret, random, SEEDED } from '@penstock/test-harness';
import { Decimal } from 'decimal.js';
import fc from 'fast-check';
import { checkDefinition } from '../definition/check';
import { FUNCTIONS } from './functions';

const setting = (source) =>
  chain({ id: 'n', type: 'transform', config: { set: [{ target: 'out', ...source }] } });
const path = fc.constantFrom('a', 'b', 'list', 'a.b', 'list[0]', 'list.length', 'missing');

/** Each gives the same thing twice: as a formula, and in the structured form. */
const { condition, computation } = fc.letrec((tie) => ({
  condition: fc.oneof(
    { maxDepth: 3 },
    fc
      .tuple(
        path,
        fc.constantFrom(
          ['==', 'eq'],
          ['!=', 'ne'],
          ['<', 'lt'],
          ['<=', 'lte'],
          ['>', 'gt'],
          ['>=', 'gte'],
          ['in', 'in'],
        ),
        path,
      )
      .map(([field, [sign, op], valueFrom]) => [
        `${field} ${sign} ${valueFrom}`,
        { field, op, valueFrom },
      ]),
    fc
      .tuple(path, fc.constantFrom(1, '1.5', '2027-03-01'))
      .map(([field, value]) => [`${field} >= ${printJson(value)}`, { field, op: 'gte', value }]),
    path.map((field) => [`exists(${field})`, { field, op: 'exists' }]),
    tie('condition').map(([text, not]) => [`!(${text})`, { not }]),
    fc
      .tuple(tie('condition'), fc.constantFrom(['&&', 'all'], ['||', 'any']), tie('condition'))
      .map(([left, [sign, join], right]) => [
        `(${left[0]} ${sign} ${right[0]})`,
        { [join]: [left[1], right[1]] },
      ]),
  ),
  operand: fc.oneof(
    { maxDepth: 3 },
    fc
      .constantFrom(0, 2, 7, 0.1, 19.99, new ExactNumber('9007199254740993'))
      .map((number) => [String(number), number]),
    path.map((from) => [from, { from }]),
    tie('computation'),
  ),
  computation: fc
    .tuple(
      tie('operand'),
      fc.constantFrom('add', 'subtract', 'multiply', 'divide', 'round', 'min', 'max', 'sum'),
      tie('operand'),
    )
    .map(([left, op, right]) => {
      const sign = { add: '+', subtract: '-', multiply: '*', divide: '/' }[op];
      return [
        sign ? `(${left[0]} ${sign} ${right[0]})` : `${op}(${left[0]}, ${right[0]})`,
        { op, args: [left[1], right[1]] },
      ];
    }),
}));

test('a formula decides as the structured condition does', async () => {
  const seen = new Set();
  const branchOf = async (conditions, data) =>
    (await interpret(chain({ id: 'n', type: 'if', config: { conditions } }), data)).steps[0].branch;
  await fc.assert(
    fc.asyncProperty(condition, random.data, async ([formula, structured], data) => {
      const branch = await branchOf(structured, data);
      expect(await branchOf({ formula }, data)).toBe(branch);
      seen.add(branch);
    }),
    { ...SEEDED, numRuns: 500 },
  );
  expect(seen).toEqual(new Set(['then', 'else', 'unknown']));
});

test('a formula computes as compute does', async () => {
  let given = 0;
  const resultOf = async (source, data) => {
    const { output, errorClass } = await interpret(setting(source), data);
    return errorClass ?? printJson(output.out);
  };
  await fc.assert(
    fc.asyncProperty(computation, random.data, async ([formula, compute], data) => {
      const result = await resultOf({ compute }, data);
      expect(await resultOf({ formula }, data)).toBe(result);
      if (/\d/.test(result)) given++;
    }),
    { ...SEEDED, numRuns: 700 },
  );
  expect(given).toBeGreaterThan(70);
});

test('quotients, remainders and roundings are those of wide decimal arithmetic', async () => {
  const Wide = Decimal.clone({ precision: 902, rounding: Decimal.ROUND_HALF_UP });
  const decimal = fc
    .tuple(
      fc.oneof(
        fc.bigInt(-999n, 999n),
        fc.bigInt(-(10n ** 40n), 10n ** 40n),
        fc.nat(200).map((power) => 2n ** BigInt(power)),
      ),
      fc.nat(8),
    )
    .map(([units, places]) => new Wide(`${units}e-${places}`).toFixed());
  await fc.assert(
    fc.asyncProperty(decimal, decimal, fc.nat(8), async (a, b, places) => {
      fc.pre(Number(b) !== 0);
      const { output } = await interpret(
        setting({ formula: `[a / b, a % b, round(a, ${places})]` }),
        `{"a":${a},"b":${b}}`,
      );
      const whole = new Wide(a).dividedBy(b);
      const quotient =
        whole.precision() <= 300
          ? whole
          : whole.toSignificantDigits(Math.max(34, new Wide(a).precision(true)));
      const expected = [quotient, new Wide(a).modulo(b), new Wide(a).toDecimalPlaces(places)];
      expect(output.out.map((each) => new Wide(String(each)).toString())).toEqual(
        expected.map(String),
      );
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

test('any text is refused with its column, or runs without an internal error', async () => {
  const token = fc.oneof(
    fc.constantFrom(
      ...'()[],.?:!+-*/%<>=&|\'"\\$ \n'.split(''),
      '&&',
      '||',
      '==',
      ' in ',
      '?.',
      '1e',
      '.5',
      '5.',
      'this',
      '.map(i,',
      '.all(i,',
    ),
    fc.constantFrom(
      'a',
      'list',
      'i',
      '0',
      '2.5',
      "'x'",
      "'UTC'",
      "'2027-03-01'",
      '$now',
      '$vars.V',
      'null',
      'true',
      '__proto__',
    ),
    fc.constantFrom(...FUNCTIONS.keys()).map((name) => `${name}(`),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const { sound } = fc.letrec((tie) => ({
    sound: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        'a',
        'b',
        'list',
        '0',
        '-1',
        '2.5',
        "''",
        "'UTC'",
        "'PT1H'",
        "'2027-03-01'",
        '$now',
        '[a]',
      ),
      fc
        .tuple(
          fc.constantFrom(...FUNCTIONS.keys()),
          fc.array(tie('sound'), { minLength: 1, maxLength: 3 }),
        )
        .map(([name, parts]) => `${name}(${parts.map(String).join()})`),
      fc
        .tuple(tie('sound'), tie('sound'))
        .map(([list, key]) => `(${String(list)})[${String(key)}]`),
      fc
        .tuple(fc.constantFrom('map', 'filter', 'all', 'exists'), tie('sound'))
        .map(([name, body]) => `list.${name}(a, ${String(body)})`),
    ),
  }));
  const text = fc.oneof(
    sound,
    fc.array(fc.oneof(token, sound), { maxLength: 6 }).map((tokens) => tokens.join('')),
  );
  let ran = 0;
  await fc.assert(
    fc.asyncProperty(text, random.data, async (formula, data) => {
      const [fault] = checkDefinition(setting({ formula })).violations;
      if (fault) return /^At (?:line \d+, )?column \d+: /.test(fault.message);
      ran++;
      const { output, errorClass } = await interpret(setting({ formula }), data);
      return errorClass !== null || output.out !== undefined;
    }),
    { ...SEEDED, numRuns: 5000 },
  );
  expect(ran).toBeGreaterThan(1000);
});
