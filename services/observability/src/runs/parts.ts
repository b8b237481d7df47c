import { timestampDate } from '@bufbuild/protobuf/wkt';
import {
  isFinal,
  LARGEST_UNSUMMARIZED,
  RUN_EVENTS,
  searchValuesOf,
  shadowOf,
  timingOfPlacedStep,
  type Event,
  type PlacedStep,
  type RunChanged,
  type RunDocument,
  type RunStatusName,
  type StepsChanged,
} from '@penstock/api';
import { parseOwnJson, printJson, type Json } from '@penstock/json';
import { execute, givenRows } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Measured } from '../metrics/rollups';
import {
  isDecided,
  isStoredAsItCame,
  labelsOf,
  LARGEST_INLINE_OUTPUT,
  omitLargeOutputs,
  parseLabels,
  timingOfRun,
  withoutDetails,
  type RunRow,
} from './rows';

/** What one event adds to a durable run. */
export interface Part {
  change?: { revision: number; status: RunStatusName; at: string };
  input?: Json;
  steps?: PlacedStep[];
}

export interface PartRow extends Measured {
  eventId: string;
  /** Set on the event of the run's end, if the run is to be replayed on a candidate. */
  shadowedBy?: number;
  part: string;
  summary: string | null;
}

/** A durable run's new revision, and its point on the timeline. */
export function rowsOfChange(event: Event, changed: RunChanged): { run: RunRow; part: PartRow } {
  const { organizationId } = event;
  const { revision } = changed;
  const { run, input, document } = withoutInput(changed);
  const { status, parentId, rerunOf, startedAt, finishedAt } = run;
  const at = timeOf(event).toISOString();
  const isSettled = isFinal(status) && run.deadLetter !== 'OPEN';

  const ends = isFinal(status) && event.type !== RUN_EVENTS.settled;
  const durationMs = startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : 0;
  const part: Part = { change: { revision, status, at }, ...(input !== null && { input }) };
  return {
    run: {
      organizationId,
      run: labelsOf(run),
      document,
      summary: document.length > LARGEST_UNSUMMARIZED ? printJson(withoutDetails(run)) : null,
      durable: { revision, parentId, rerunOf, settledAt: isSettled ? at : 'infinity' },
    },
    part: {
      organizationId,
      run: labelsOf(run),
      eventId: event.id,
      part: printJson(part),
      summary: null,
      timings: ends ? [timingOfRun(run, durationMs)] : [],
      values: ends || revision === 1 ? searchValuesOf(run) : [],
      shadowedBy: ends && isDecided(status) ? shadowOf(run) : 0,
    },
  };
}

/** Only a run's first revision has its input. The others are stored as the text that they came as. */
function withoutInput({ runJson, revision }: RunChanged): {
  run: RunDocument;
  input: Json;
  document: string;
} {
  if (revision > 1 && isStoredAsItCame(runJson)) {
    const run = parseLabels<RunDocument>(runJson);
    // An indexed value may be a long number.
    if (run.input === null && !run.index) return { run, input: null, document: runJson };
  }
  const run = parseOwnJson<RunDocument>(runJson);
  const { input } = run;
  run.input = null;
  return { run, input, document: printJson(run) };
}

export function rowOfSteps(event: Event, changed: StepsChanged): PartRow {
  const { runId: id, pipelineId, version, stepsJson } = changed;
  const isAsItCame = isStoredAsItCame(stepsJson);
  const steps = (isAsItCame ? parseLabels : parseOwnJson)<PlacedStep[]>(stepsJson);
  const part = isAsItCame ? `{"steps":${stepsJson}}` : printJson({ steps });
  const hasLarge =
    !isAsItCame &&
    Buffer.byteLength(part) > LARGEST_INLINE_OUTPUT &&
    omitLargeOutputs(steps).length > 0;
  return {
    organizationId: event.organizationId,
    run: { id, pipelineId, version },
    eventId: event.id,
    part,
    summary: hasLarge ? printJson({ steps }) : null,
    timings: steps.filter(hasEnded).map(timingOfPlacedStep),
    values: [],
  };
}

export function hasEnded({ status }: Pick<PlacedStep, 'status'>): boolean {
  return status === 'SUCCEEDED' || status === 'FAILED';
}

export function timeOf({ occurredAt }: Event): Date {
  if (!occurredAt) throw new TypeError('The event has no time');
  return timestampDate(occurredAt);
}

/** Stores parts in one statement, and gives back those that were not there already. */
export async function insertParts(sql: EntityManager, batch: PartRow[]): Promise<PartRow[]> {
  if (batch.length === 0) return [];
  const { names, source, values } = givenRows(batch, {
    organization_id: ['uuid', ({ organizationId }) => organizationId],
    run_id: ['uuid', ({ run }) => run.id],
    event_id: ['uuid', ({ eventId }) => eventId],
    pipeline_id: ['uuid', ({ run }) => run.pipelineId],
    summary: ['text', ({ summary }) => summary],
    part: ['text', ({ part }) => part],
  });
  const inserted = await execute<{ id: string }>(sql, {
    text: `insert into run_parts (${names}) select * from ${source} order by run_id, event_id
     on conflict do nothing returning event_id as id`,
    values,
  });
  const fresh = new Set(inserted.map(({ id }) => id));
  // Taking the id out passes over an event that came twice in this batch.
  return batch.filter(({ eventId }) => fresh.delete(eventId));
}
