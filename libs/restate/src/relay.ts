/** Restate's ingress cannot send a named signal. This handler of the runner's sends one, or a list. */
export const RELAY = { service: 'penstock-relay', handler: 'signal' } as const;

export interface RelayedSignal {
  invocationId: string;
  name: string;
  /** As text, so that no digit is lost on the way. The default is `null`. */
  valueJson?: string;
}

/**
 * The signal that brings a request's outcome to the step that opened it. It names the run, since
 * an invocation's id can come again.
 */
export function outcomeSignal(runId: string, step: string | number): string {
  return `penstock-outcome/${runId}/${step}`;
}

/** The same for the end of a turn, a tool call or a planned run. */
export function answerSignal(runId: string, step: string | number): string {
  return `penstock-answer/${runId}/${step}`;
}
