import { fullNodeId, type RunDocument } from '@penstock/api';
import { differences, printJson, type Json } from '@penstock/json';
import { violation } from '@penstock/validation';

const MOST_REASONS = 5;
const MOST_STEPS = 100;
const MOST_OUTPUT_DIFFERENCES = 5;
const LONGEST_TEXT = 300;
const LONGEST_NAME = 100;

/** What a recorded run and a replay both have. */
export type Ended = Pick<RunDocument, 'errorClass' | 'reasons' | 'violations' | 'steps' | 'output'>;

export const outcomeOf = ({ errorClass }: Ended) => errorClass ?? 'succeeded';

export function shortened(text: string, most = LONGEST_TEXT): string {
  return (text.length > most ? `${text.slice(0, most)}…` : text).toWellFormed();
}

export function differencesOf(before: Ended, after: Ended): string[] {
  const [old, now] = [before.steps.map(fullNodeId), after.steps.map(fullNodeId)];
  const differs = {
    outcome: outcomeOf(before) !== outcomeOf(after),
    path: old.length !== now.length || old.some((id, index) => id !== now[index]),
    output: !differences(before.output, after.output).next().done,
  };
  const found = Object.entries(differs).flatMap(([what, does]) => (does ? what : []));
  // Another outcome or path has other violations as a matter of course.
  if (differs.outcome || differs.path) return found;
  return violationsOf(before) === violationsOf(after) ? found : [...found, 'violations'];
}

/** Their messages are wording, as reasons are. */
function violationsOf({ violations }: Ended): string {
  return printJson(violations.map(({ code, field, severity }) => [code, field, severity]));
}

export function endingOf(run: Ended) {
  return {
    outcome: outcomeOf(run),
    reasons: run.reasons.slice(0, MOST_REASONS).map((reason) => shortened(reason)),
    path: run.steps.slice(0, MOST_STEPS).map((step) => shortened(fullNodeId(step), LONGEST_NAME)),
  };
}

export function outputDifferencesOf(recorded: Ended, replayed: Ended) {
  const shown = (value: Json | undefined) =>
    value === undefined ? '' : shortened(printJson(value));
  const found = [];
  for (const { at, before, after } of differences(recorded.output, replayed.output)) {
    const path = shortened(violation(at, '').path);
    if (
      found.push({ path, before: shown(before), after: shown(after) }) === MOST_OUTPUT_DIFFERENCES
    ) {
      break;
    }
  }
  return found;
}
