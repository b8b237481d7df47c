import { oneOf } from '@penstock/validation';
import { z } from 'zod';
import { fields } from './fields';
import { RunStatus } from './gen/penstock/common/v1/run_pb';
import { LISTED_KINDS, RUN_STATUSES, SEARCH_STATUSES } from './run-values';
import { valueNames, type NamedValue } from './search-values';

const MOST_TESTS = 10;
const COMPARISONS = ['=', '<', '<=', '>', '>='] as const;

export interface ValueTest extends NamedValue {
  comparison: (typeof COMPARISONS)[number];
}

const whereRule = z.string().transform((text, context) => {
  const [, name = '', sign, value = ''] =
    /^\s*([^\s<>=!]+)\s*([<>=!]+)\s*(.*?)\s*$/s.exec(text) ?? [];
  const comparison = COMPARISONS.find((each) => each === sign);
  if (comparison && value !== '') return { name, comparison, value };
  context.addIssue('Write a name, one of =, <, <=, > and >=, and a value, such as total>1000.');
  return z.NEVER;
});

/** Reads the filters of a `ListRunsRequest`. */
export const runSearchRule = z
  .object({
    status: z.enum(RunStatus),
    statuses: z.array(oneOf('status', SEARCH_STATUSES)),
    kinds: z.array(oneOf('kind', LISTED_KINDS)),
    text: fields.line(500),
    errorClass: fields.line(100),
    violationCode: fields.line(200),
    subjectType: fields.line(200),
    subjectId: fields.line(200),
    subjectKeys: z
      .record(fields.line(200), fields.line(200).min(1))
      .refine((keys) => Object.keys(keys).length <= MOST_TESTS, `Give at most ${MOST_TESTS}.`),
    correlationId: fields.line(200),
    traceId: z.string().regex(/^(?:[\da-f]{32})?$/i, 'A trace id is 32 hex digits.'),
    idPrefix: z
      .string()
      .regex(/^(?:[\da-f]-?){0,32}$/i, "A run's id has only hex digits and dashes."),
    where: z.array(z.string().max(2000).pipe(whereRule)).max(MOST_TESTS),
    since: fields.timestamp.optional(),
    until: fields.timestamp.optional(),
  })
  .transform(({ status, statuses, violationCode, subjectKeys, where, ...rest }) => {
    const equal = (name: string, value: string): ValueTest => ({ name, comparison: '=', value });
    const single = RUN_STATUSES.filter((name) => RunStatus[name] === status);
    return {
      ...rest,
      statuses: [...new Set([...single, ...statuses])],
      indexNames: where.map(({ name }) => name),
      valueTests: [
        ...where.map((test) => ({ ...test, name: valueNames.index(test.name) })),
        ...Object.entries(subjectKeys).map(([name, value]) =>
          equal(valueNames.subjectKey(name), value),
        ),
        ...(violationCode ? [equal(valueNames.violation, violationCode)] : []),
      ],
    };
  });

export type RunFilters = z.output<typeof runSearchRule>;
