import { stepSpanId } from '@penstock/restate';
import type { Spans } from '@penstock/service-kit';
import { genAiSpan } from '../../runs/admission/gen-ai-spans';
import { traceOf, type Run } from '../../runs/store/run';
import { runAttributes, stepTemplate } from '../../shared/records/spans';
import type { StepUpdate } from './steps';

/**
 * Writes a span for each step that has ended, and for each attempt that is to be followed by
 * another. The worker does not, since only the run store knows whether a step was reported before.
 */
export function writeStepSpans(spans: Spans, run: Run, updates: StepUpdate[]): void {
  const shared = { attributes: runAttributes(run.id, run.spec) };
  const trace = traceOf(run);
  for (const { step, attempt } of updates) {
    if (step.status === 'RUNNING') continue;
    const { startedAt = '', durationMs } = attempt ?? step;
    const id = attempt ? undefined : stepSpanId(run.id, step.place[0] ?? 0);
    const errorClass = step.status === 'SUCCEEDED' ? null : 'error';
    const template = genAiSpan(stepTemplate(attempt ? 'attempt' : 'step', step, errorClass), step);
    spans.write({ id, template, shared, startedAt: Date.parse(startedAt), durationMs }, trace);
  }
}
