import type { Limits } from '@penstock/graph';
import { ownMember, printJson, type JsonObject } from '@penstock/json';
import type { Run, RunIdentity } from '../ledger/run';

/**
 * The shape of a run's journal: this input, the entries in `durable/journal.ts`, and the outcome. A
 * release that changes any of them takes a new number, and still runs those with an older one.
 */
export const JOURNAL_FORMAT = 1;

/** What Restate starts a run with. It fixes all that the run's pure nodes can read. */
export interface Handover extends RunIdentity {
  format: number;
  startedAt: string;
  variables: Record<string, string>;
  limits: Limits;
  input: JsonObject;
}

interface Surroundings {
  variableNames: string[];
  variables: Record<string, string>;
  limits: Limits;
}

/** The input is spliced in as the text that it was stored as. */
export function printHandover(run: Run, input: string, surroundings: Surroundings): string {
  const { id, organizationId, pipelineId, lane, facts, startedAt } = run;
  const { variableNames, variables, limits } = surroundings;
  const head: Omit<Handover, 'input'> = {
    format: JOURNAL_FORMAT,
    id,
    organizationId,
    pipelineId,
    lane,
    facts,
    startedAt: startedAt?.toISOString() ?? '',
    variables: Object.fromEntries(
      variableNames.flatMap((name) => {
        const value = ownMember(variables, name);
        return value === undefined ? [] : [[name, value]];
      }),
    ),
    limits,
  };
  return `${printJson(head).slice(0, -1)},"input":${input}}`;
}
