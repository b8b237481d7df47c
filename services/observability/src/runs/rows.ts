import { type RunDocument, type StepDocument } from '@penstock/api';
import { parseOwnJson, printJson } from '@penstock/json';
import { timingOf, WHOLE_RUN, type Timing } from '../metrics/rollups';

/** A step's output over this size is stored apart from its run. */
export const LARGEST_INLINE_OUTPUT = 64 * 1024;
/** A run over this size gets a summary, so that listing it does not read it. */
export const LARGEST_UNSUMMARIZED = 16 * 1024;

type Labels = Pick<
  RunDocument,
  'id' | 'pipelineId' | 'version' | 'kind' | 'status' | 'subject' | 'correlationId' | 'traceId'
>;

/** A run as it is stored. It keeps nothing of the parsed payloads, which a batch would pile up. */
export interface RunRow {
  organizationId: string;
  run: Labels;
  document: string;
  summary: string | null;
  /** Unset for a run that has just one event. */
  durable?: {
    revision: number;
    parentId: string | null;
    rerunOf: string | null;
    settledAt: string;
  };
}

/** A gate or a test, whose one event holds all of it. */
export interface InlineRow extends RunRow {
  timings: Timing[];
  largeOutputs: { position: number; output: string }[];
}

/** A small record on one line needs no summary, and is not printed again. */
export function isStoredAsItCame(json: string): boolean {
  return json.length <= LARGEST_UNSUMMARIZED && !json.includes('\n');
}

/** Reads a record of which only labels and timings are wanted. It rounds the payloads' long numbers. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the caller names the shape
export function parseLabels<T>(json: string): T {
  return JSON.parse(json);
}

export function inlineRowOf(organizationId: string, runJson: string): InlineRow {
  if (isStoredAsItCame(runJson)) {
    const { run, timings } = digestOf(parseLabels(runJson));
    return { organizationId, run, timings, document: runJson, summary: null, largeOutputs: [] };
  }

  const run = parseOwnJson<RunDocument>(runJson);
  const largeOutputs = omitLargeOutputs(run.steps);
  const summary = printJson(withoutDetails(run));
  return { organizationId, ...digestOf(run), document: printJson(run), summary, largeOutputs };
}

/** Puts a note in the place of each large output, and gives those that it took out. */
export function omitLargeOutputs(steps: StepDocument[]): InlineRow['largeOutputs'] {
  return steps.flatMap((step, position) => {
    const output = printJson(step.output);
    const bytes = Buffer.byteLength(output);
    if (bytes <= LARGEST_INLINE_OUTPUT) return [];
    step.output = { $omitted: { bytes } };
    return { position, output };
  });
}

function digestOf(run: RunDocument): Pick<InlineRow, 'run' | 'timings'> {
  const timings = run.steps.map(timingOf);
  // Finer than the run's own times, which are whole milliseconds.
  const durationMs = run.steps.reduce((sum, step) => sum + (step.within ? 0 : step.durationMs), 0);
  timings.push({ nodeId: WHOLE_RUN, failed: run.status === 'FAILED', durationMs });
  return { run: labelsOf(run), timings };
}

export function labelsOf(run: RunDocument): Labels {
  const { id, pipelineId, version, kind, status, subject, correlationId, traceId } = run;
  return { id, pipelineId, version, kind, status, subject, correlationId, traceId };
}

export function withoutDetails(run: RunDocument): RunDocument {
  return { ...run, input: null, output: null, statusEntries: [], emittedEvents: [], steps: [] };
}
