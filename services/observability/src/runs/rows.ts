import type { RunDocument } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';

/** A step's output over this size is stored apart from its run. */
const LARGEST_INLINE_OUTPUT = 64 * 1024;
/** A run over this size gets a summary, so that listing it does not read it. */
const LARGEST_UNSUMMARIZED = 16 * 1024;

export interface RunRow {
  organizationId: string;
  /** For its labels and timings. Its payloads may have lost digits: `document` is the record. */
  run: RunDocument;
  document: string;
  summary: string | null;
  largeOutputs: { position: number; output: string }[];
}

export function rowOf(organizationId: string, runJson: string): RunRow {
  if (runJson.length <= LARGEST_UNSUMMARIZED && !runJson.includes('\n')) {
    const run: RunDocument = JSON.parse(runJson);
    return { organizationId, run, document: runJson, summary: null, largeOutputs: [] };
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
  return { organizationId, run, document: printJson(run), summary, largeOutputs };
}

export function withoutDetails(run: RunDocument): RunDocument {
  return { ...run, input: null, output: null, statusEntries: [], emittedEvents: [], steps: [] };
}

/** Reads what the executor printed. */
export function parseRun(text: string): RunDocument {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- only our own services write it
  return parseJson(text) as unknown as RunDocument;
}
