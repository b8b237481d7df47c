import {
  closedObject,
  literal,
  namedMembers,
  nameSchema,
  numberAsText,
} from '@penstock/validation';
import { z } from 'zod';
import { objectSchema } from '../schemas/fields';
import { mocksSchema } from './mocks';

const MOST_TESTS = 2000;

const text = z.preprocess(numberAsText, z.string());
const texts = z.array(text);

const expectSchema = closedObject(
  {
    outcome: nameSchema(100).optional(),
    violations: texts.optional(),
    output: literal.optional(),
    path: texts.optional(),
  },
  (given, report) => {
    if (Object.keys(given).length === 0) {
      report('Give at least one of outcome, violations, output and path.');
    }
  },
);

const testSchema = closedObject({
  name: nameSchema(200),
  input: objectSchema,
  now: z.iso
    .datetime({ offset: true, error: 'This must be like 2027-03-01T12:00:00Z.' })
    .optional(),
  variables: namedMembers(text).optional(),
  event: objectSchema.optional(),
  mocks: mocksSchema.optional(),
  expect: expectSchema,
});

/** The tests that are saved with a graph. */
export const savedTestsSchema = z
  .array(testSchema)
  .max(MOST_TESTS)
  .superRefine((tests, context) => {
    const seen = new Set<string>();
    for (const [index, { name }] of tests.entries()) {
      if (seen.has(name)) {
        context.addIssue({
          code: 'custom',
          path: [index, 'name'],
          message: `An earlier test is named "${name}" too.`,
        });
      }
      seen.add(name);
    }
  });

export type SavedTest = z.output<typeof testSchema>;
