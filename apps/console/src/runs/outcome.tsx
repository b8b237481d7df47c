import { Alert, Title } from '@mantine/core';
import type { RunDocument } from '@penstock/api';
import type { ReactNode } from 'react';
import { Pill } from '../ui/bits';
import { JsonView } from '../ui/json-view';
import { spelledOut } from '../ui/words';
import { useWithStepTitles } from './definitions';

const MOST_REASONS = 20;

export function Reasons({ run, children }: { run: RunDocument; children?: ReactNode }) {
  const { errorClass } = run;
  const reasons = useWithStepTitles(run, run.reasons.slice(-MOST_REASONS));
  if (reasons.length === 0) return null;
  const isRejected = errorClass === 'rejected';
  return (
    <Alert
      color={isRejected ? 'yellow' : 'red'}
      title={
        isRejected
          ? 'A rule said no'
          : errorClass && `Error: ${spelledOut(errorClass).toLowerCase()}`
      }
      flex="none"
    >
      <div className="prose">{reasons.join('\n')}</div>
      {children}
    </Alert>
  );
}

/** The line that a list shows of why a run did not succeed. */
export function LastReason({ run }: { run: RunDocument }) {
  return useWithStepTitles(run, run.reasons.slice(-1))[0];
}

/** What a graph gives besides its output. */
export function RunProducts({ run }: { run: RunDocument }) {
  const { violations, statusEntries, emittedEvents } = run;
  return Object.entries({
    Violations: violations,
    'Status entries': statusEntries,
    'Emitted events': emittedEvents,
  })
    .filter(([, list]) => list.length > 0)
    .map(([label, list]) => (
      <div key={label}>
        <Title order={2} size="h3" mb={6}>
          {label}
        </Title>
        <JsonView value={list} label={label} />
      </div>
    ));
}

/** Tells a failure that someone has dealt with from one that is still open. */
export function DeadLetterPill({ run: { deadLetter } }: { run: RunDocument }) {
  if (!deadLetter) return null;
  const label = { OPEN: 'Dead letter', REPLAYED: 'Replayed', DISCARDED: 'Discarded' }[deadLetter];
  return <Pill tone={deadLetter === 'OPEN' ? 'bad' : 'quiet'}>{label}</Pill>;
}
