import {
  LARGEST_UNSUMMARIZED,
  runDigestOf,
  RunKind,
  RunStatus,
  versionRunBy,
  type Digest,
  type NamedValue,
  type RunChanged,
  type RunDocument,
  type StepDocument,
  type Timing,
} from '@penstock/api';
import { parseOwnJson, printJson } from '@penstock/json';
import { WHOLE_RUN } from '../metrics/rollups';

/** A step's output over this size is stored apart from its run. */
export const LARGEST_INLINE_OUTPUT = 64 * 1024;

type Labels = Record<'id' | 'kind' | 'status', string> &
  Pick<
    RunDocument,
    'pipelineId' | 'version' | 'errorClass' | 'subject' | 'correlationId' | 'traceId'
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
  values: NamedValue[];
  /** The number of the candidate that it is to be replayed on, or 0. */
  shadowedBy: number;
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

/** A small run that comes with its digest is stored without being parsed. */
export function inlineRowOf(organizationId: string, changed: RunChanged): InlineRow {
  const { runJson, digest } = changed;
  const isSmall = isStoredAsItCame(runJson);
  if (digest && isSmall) {
    const run = labelsIn(changed, digest);
    return {
      organizationId,
      run,
      ...measuredIn(digest),
      document: runJson,
      summary: null,
      largeOutputs: [],
    };
  }

  const run = parseOwnJson<RunDocument>(runJson);
  const largeOutputs = omitLargeOutputs(run.steps);
  return {
    organizationId,
    run: labelsOf(run),
    ...measuredIn(runDigestOf(run)),
    document: largeOutputs.length > 0 || runJson.includes('\n') ? printJson(run) : runJson,
    summary: isSmall ? null : printJson(withoutDetails(run)),
    largeOutputs,
  };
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

function measuredIn({ steps, status, errorClass, durationMs, values, shadowedBy }: Digest) {
  const whole = timingOfRun({ status: RunStatus[status], errorClass }, durationMs);
  return {
    timings: [...steps, whole],
    values,
    shadowedBy: isDecided(RunStatus[status]) ? shadowedBy : 0,
  };
}

/** Whether a run has ended by its graph's decision, and was not stopped. */
export const isDecided = (status: string) => status === 'SUCCEEDED' || status === 'FAILED';

export function timingOfRun(
  { status, errorClass }: Pick<Labels, 'status' | 'errorClass'>,
  durationMs: number,
): Timing {
  const rejected = errorClass === 'rejected';
  return { nodeId: WHOLE_RUN, durationMs, failed: status === 'FAILED' && !rejected, rejected };
}

function labelsIn({ runId, pipelineId, kind }: RunChanged, digest: Digest): Labels {
  const { version, status, subjectType, subjectId, correlationId, traceId } = digest;
  return {
    id: runId,
    pipelineId: pipelineId || null,
    version: version || null,
    kind: RunKind[kind],
    status: RunStatus[status],
    errorClass: digest.errorClass || null,
    subject: subjectType ? { type: subjectType, id: subjectId } : null,
    correlationId: correlationId || null,
    traceId,
  };
}

/** The version of a run that got a candidate is negative. */
export function labelsOf(run: RunDocument): Labels {
  const { id, pipelineId, kind, status, errorClass, subject, correlationId, traceId } = run;
  const version = versionRunBy(run) || null;
  return { id, pipelineId, version, kind, status, errorClass, subject, correlationId, traceId };
}

export function withoutDetails(run: RunDocument): RunDocument {
  return { ...run, input: null, output: null, statusEntries: [], emittedEvents: [], steps: [] };
}
