import type { MessageInitShape } from '@bufbuild/protobuf';
import type { ListRunsRequestSchema } from '@penstock/api';
import { LISTED_KINDS, SEARCH_STATUSES } from '@penstock/api/run-values';
import { timestampOf } from '@penstock/api/timestamps';
import { InvalidArgumentError, type Command } from 'commander';
import { list, notEmpty, pairs, repeated, subject, time } from './options';

export interface RunFilterOptions {
  pipeline?: string;
  status?: string[];
  kind?: string[];
  where?: string[];
  errorClass?: string;
  violation?: string;
  subject?: { type: string; id: string };
  subjectKey?: Record<string, string>;
  correlationId?: string;
  traceId?: string;
  id?: string;
  since?: Date;
  until?: Date;
}

export function withRunFilter(command: Command): Command {
  return command
    .option('--pipeline <key>', 'only this pipeline', notEmpty)
    .option(
      '--status <status>',
      `only these statuses, with commas between: ${SEARCH_STATUSES.join(', ')}`,
      someOf(SEARCH_STATUSES),
    )
    .option('--kind <kind>', `only these kinds: ${LISTED_KINDS.join(', ')}`, someOf(LISTED_KINDS))
    .option(
      '--where <test>',
      "only runs whose indexed value passes this, such as customer=c1 or 'total>1000' (repeatable)",
      (text, earlier?: string[]) => repeated(notEmpty(text), earlier),
    )
    .option('--error-class <class>', 'only this error class, such as http', notEmpty)
    .option('--violation <code>', 'only runs with this violation, such as MIN_TOTAL', notEmpty)
    .option('--subject <type:id>', 'only runs about this subject, such as order:1042', subject)
    .option(
      '--subject-key <name=value>',
      'only runs whose subject has this key (repeatable)',
      pairs,
    )
    .option('--correlation-id <id>', 'only runs with this correlation id', notEmpty)
    .option('--trace-id <id>', 'only runs in this trace', notEmpty)
    .option('--id <start>', 'only runs whose id starts with this', notEmpty)
    .option('--since <time>', 'the start of the period, such as 2h or 2027-03-01', time('ago'))
    .option('--until <time>', 'the end of the period, written like --since', time('ago'));
}

export function runFilterOf(options: RunFilterOptions) {
  const { pipeline, where, errorClass, correlationId, traceId } = options;
  return {
    pipeline,
    statuses: options.status,
    kinds: options.kind,
    where,
    errorClass,
    violationCode: options.violation,
    subjectType: options.subject?.type,
    subjectId: options.subject?.id,
    subjectKeys: options.subjectKey,
    correlationId,
    traceId,
    idPrefix: options.id,
    since: timestampOf(options.since),
    until: timestampOf(options.until),
  } satisfies MessageInitShape<typeof ListRunsRequestSchema>;
}

function someOf(known: readonly string[]) {
  return (text: string, earlier?: string[]): string[] => {
    const names = list(text.toUpperCase(), earlier);
    if (names.every((name) => known.includes(name))) return names;
    throw new InvalidArgumentError(`It must be one of ${known.join(', ')}.`);
  };
}
