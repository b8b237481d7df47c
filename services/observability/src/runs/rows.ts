import type { RunDocument } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';

/** A step's output over this size is stored apart from its run. */
const LARGEST_INLINE_OUTPUT = 64 * 1024;
/** A run over this size gets a summary, so that listing it does not read it. */
const LARGEST_UNSUMMARIZED = 16 * 1024;

type Labels = Pick<
  RunDocument,
  'id' | 'pipelineId' | 'version' | 'kind' | 'status' | 'subject' | 'correlationId' | 'traceId'
>;

export interface Timing {
  /** Inside a `for-each`, this is "<its id>/<the node's id>". */
  nodeId: string;
  isNested: boolean;
  failed: boolean;
  durationMs: number;
}

/** A run as it is stored. It keeps nothing of the parsed payloads, which a batch would pile up. */
export interface RunRow {
  organizationId: string;
  run: Labels;
  timings: Timing[];
  document: string;
  summary: string | null;
  largeOutputs: { position: number; output: string }[];
}

export function rowOf(organizationId: string, runJson: string): RunRow {
  if (runJson.length <= LARGEST_UNSUMMARIZED && !runJson.includes('\n')) {
    // The text is stored as it came, so it does not matter that this parser rounds large numbers.
    const { run, timings } = digestOf(JSON.parse(runJson));
    return { organizationId, run, timings, document: runJson, summary: null, largeOutputs: [] };
  }

  const run = parseRun(runJson);
  const largeOutputs: RunRow['largeOutputs'] = [];
  for (const [position, step] of run.steps.entries()) {
    const output = printJson(step.output);
    const bytes = Buffer.byteLength(output);
    if (bytes <= LARGEST_INLINE_OUTPUT) continue;
    largeOutputs.push({ position, output });
    step.output = { $omitted: { bytes } };
  }
  const summary = printJson(withoutDetails(run));
  return { organizationId, ...digestOf(run), document: printJson(run), summary, largeOutputs };
}

function digestOf(run: RunDocument): Pick<RunRow, 'run' | 'timings'> {
  const { id, pipelineId, version, kind, status, subject, correlationId, traceId } = run;
  return {
    run: { id, pipelineId, version, kind, status, subject, correlationId, traceId },
    timings: run.steps.map((step) => ({
      nodeId: step.within ? `${step.within.nodeId}/${step.nodeId}` : step.nodeId,
      isNested: step.within !== undefined,
      failed: step.status === 'FAILED',
      durationMs: step.durationMs,
    })),
  };
}

export function withoutDetails(run: RunDocument): RunDocument {
  return { ...run, input: null, output: null, statusEntries: [], emittedEvents: [], steps: [] };
}

/** Reads what the executor printed. */
export function parseRun(text: string): RunDocument {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- only our own services write it
  return parseJson(text) as unknown as RunDocument;
}
