import { printJson } from '@penstock/json';
import { chain, interpret, random, SEEDED } from '@penstock/test-harness';
import fc from 'fast-check';
import { mostBytesOfFindings } from '../logic/truth';

/** Each character takes six bytes in JSON. */
const text = '\u0001'.repeat(5000);
const LARGE = [text, Array(20).fill(text), { [text]: { [text]: text } }];
const bytesOf = (value) => Buffer.byteLength(printJson(value));

test('what conditions record never passes the bound that their size gives', async () => {
  const isBounded = async (conditions, data, large) => {
    const input = Object.fromEntries(Object.keys(data).map((name) => [name, large]));
    const config = { conditions };
    const definition = chain({ id: 'check', type: 'validate', config });
    const { steps } = await interpret(definition, input, { isStored: true });
    expect(bytesOf(steps[0].output)).toBeLessThanOrEqual(mostBytesOfFindings(config) ?? Infinity);
  };
  const inputs = [random.predicate, random.data, fc.constantFrom(...LARGE)];
  await fc.assert(fc.asyncProperty(...inputs, isBounded), { ...SEEDED, numRuns: 100 });
});
