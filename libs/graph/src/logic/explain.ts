import { printJson } from '@penstock/json';
import { StepError } from '../runtime/step-error';
import { describe } from '../values/describe';
import { OPERATORS } from './operators';
import type { Finding } from './truth';

/** Why a predicate came out unknown. */
export function whyUnknown(findings: Finding[]): string {
  return findings.flatMap(({ why }) => why ?? []).join('; ');
}

/** Why a predicate did not pass, from the findings that decided it. */
export function whyNotMet(findings: Finding[]): string {
  return findings.map((finding) => finding.why ?? unmet(finding)).join('; ');
}

function unmet({ field, op, value, actual, result }: Finding): string {
  const operator = OPERATORS.get(op);
  const isFlag = operator?.takes === 'flag';
  // A condition that held can only have decided against the predicate from under a `not`.
  const inverted = (result === true) !== (isFlag && value === false);
  const must = inverted ? 'must not' : 'must';

  if (!operator) {
    const elements = op === 'some' ? 'an element meets' : 'every element meets';
    return `${field} ${must} be a list in which ${elements} the condition`;
  }
  const demand = isFlag ? operator.phrase : `${operator.phrase} ${printJson(value)}`;
  return `${field} ${must} ${demand}, but it is ${describe(actual)}`;
}

/** The failure of a step that needs an answer where these findings give none. */
export function undecidable(findings: Finding[]): StepError {
  const errorClass = findings.find((finding) => finding.errorClass)?.errorClass;
  return new StepError(errorClass ?? 'undecidable', whyUnknown(findings));
}
