// Where the records of runs can hold a payload, or quote one. Ids, names and times are left alone.
import type { RunDocument, StepDocument } from '@penstock/api';
import type { StatusEntry } from '@penstock/graph';
import type { Json } from '@penstock/json';
import type { Redactor } from '@penstock/service-kit';

type Result = Pick<RunDocument, 'output' | 'reasons' | 'emittedEvents'> &
  Partial<Pick<RunDocument, 'violations'>> & { statusEntries: StatusEntry[] };

export function redactedResult<T extends Result>(redactor: Redactor, result: T): T {
  const { output, reasons, violations, statusEntries, emittedEvents } = result;
  return {
    ...result,
    output: redactor.value(output),
    reasons: reasons.map((reason) => redactor.text(reason)),
    violations: violations?.map((violation) => ({
      ...violation,
      field: violation.field && redactor.withoutLongValues(violation.field),
      message: redactor.text(violation.message),
    })),
    statusEntries: statusEntries.map((entry) => redactedEntry(redactor, entry)),
    emittedEvents: emittedEvents.map((event) => ({
      ...event,
      payload: redactor.value(event.payload),
    })),
  };
}

export function redactedEntry(redactor: Redactor, entry: StatusEntry): StatusEntry {
  const { name, identifier } = entry;
  return {
    ...redactor.withoutLongValues(entry),
    name: redactor.text(name),
    ...(identifier !== undefined && { identifier: redactor.value(identifier) }),
  };
}

export function redactedStep<T extends StepDocument>(redactor: Redactor, step: T): T {
  const { output, error, logs, attempts } = step;
  const redactedOutput = redactor.value(output);
  if (redactedOutput === output && !error && logs.length === 0 && !attempts) return step;
  const quoted = (text: string | null) => text && redactor.text(text);
  const redacted = {
    ...step,
    output: redactedOutput,
    error: quoted(error),
    logs: logs.map((line) => redactor.text(line)),
  };
  if (attempts) {
    redacted.attempts = attempts.map((each) => ({ ...each, error: quoted(each.error) }));
  }
  return redacted;
}

export function redactedRun<T extends RunDocument>(redactor: Redactor, run: T): T {
  for (const { payload } of run.emittedEvents) redactor.note(payload);
  const redacted = redactedResult(redactor, run);
  redacted.input = redactor.value(run.input);
  redacted.steps = run.steps.map((step) => redactedStep(redactor, step));
  return redacted;
}

/** Passes a step's result on, once the redactor has noted it. */
export function noted<T extends Json | undefined>(redactor: Redactor | undefined, result: T): T {
  redactor?.noteResult(result);
  return result;
}
