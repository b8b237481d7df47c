import { isJsonObject, parseOwnJson, printJson, type Json } from '@penstock/json';
import type { RuleViolation } from '../runtime/result';
import type { Scope } from '../runtime/scope';
import { StepError, type StepErrorOptions } from '../runtime/step-error';
import { compileMessage } from '../templates/template';

export const CONTINUE_WARNING =
  'With "continue", a run passes even if it breaks this rule. Use "abort" to reject it, or "branch" to handle it.';

/** A step's error quotes this many messages. The run's reasons have them all. */
const MOST_QUOTED = 10;

interface Wording {
  code: string;
  field?: string | undefined;
  message?: string | undefined;
  severity?: RuleViolation['severity'] | undefined;
}

/** `explain` gives the message of a rule that has none of its own. */
export function compileViolation({ code, field, message = '', severity = 'error' }: Wording) {
  const fillField = field === undefined ? undefined : compileMessage(field);
  const fillMessage = compileMessage(message);
  return (scope: Scope, explain: () => string): RuleViolation => ({
    code,
    field: fillField?.(scope) || null,
    message: fillMessage(scope) || explain(),
    severity,
  });
}

/** The failure of a step whose violations include an error. */
export function rejection(violations: RuleViolation[], options: StepErrorOptions): StepError {
  const reasons = violations.flatMap(({ severity, message }) =>
    severity === 'error' ? message : [],
  );
  const more = reasons.length > MOST_QUOTED ? [`and ${reasons.length - MOST_QUOTED} more`] : [];
  const message = [...reasons.slice(0, MOST_QUOTED), ...more].join('; ');
  return new StepError('rejected', message, { ...options, violations, reasons });
}

/** The violations that a child has reported, from the output of a `call-pipeline` step. */
export function violationsIn(output: Json): RuleViolation[] {
  const violations = isJsonObject(output) ? output.violations : undefined;
  return Array.isArray(violations) ? parseOwnJson(printJson(violations)) : [];
}
