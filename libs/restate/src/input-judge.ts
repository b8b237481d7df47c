import type { FieldViolation } from '@penstock/api';
import { service, TerminalError, type Context } from '@restatedev/restate-sdk';
import { isSigned, SIGNATURE_HEADER } from './signatures';

export interface InputQuestion {
  pipeline: string;
  handler: string;
  /** As the handler would get it. */
  inputJson: string;
}

/** Only Restate can reach a worker, so the executor asks through it. */
export function inputJudgeName(organizationId: string): string {
  return `penstock-input-${organizationId}`;
}

/**
 * A worker's service that says what a handler's own schema finds wrong with an input. A call of it
 * is no run: it is tried once, and Restate keeps nothing of it.
 */
export function inputJudge(
  { organizationId, signingKey }: { organizationId: string; signingKey: string },
  judge: (question: InputQuestion) => Promise<FieldViolation[]>,
) {
  return service({
    name: inputJudgeName(organizationId),
    handlers: {
      async judge(context: Context, question: InputQuestion) {
        const signature = context.request().headers.get(SIGNATURE_HEADER);
        if (isSigned(signingKey, question.inputJson, signature)) return judge(question);
        throw new TerminalError('Only the executor may ask this');
      },
    },
    options: {
      retryPolicy: { maxAttempts: 1, onMaxAttempts: 'kill' },
      journalRetention: 0,
      inactivityTimeout: { seconds: 5 },
      abortTimeout: { seconds: 5 },
    },
  });
}
