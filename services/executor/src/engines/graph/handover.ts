import type { Limits } from '@penstock/graph';
import { ownMember, printJson, type JsonObject } from '@penstock/json';
import type { Run, RunIdentity } from '../../runs/store/run';

/**
 * The shape of a run's journal: this input, the entries in `journal.ts`, and the outcome. A
 * release that changes any of them takes a new number, and still runs those with an older one.
 *
 * Formats 1 and 2 have the same shape. A run of format 1 uses edition 1 of the graph language.
 */
export const JOURNAL_FORMAT = 2;

/** What Restate starts a run with. It fixes all that the run's pure nodes can read. */
export interface Handover extends RunIdentity {
  format: number;
  startedAt: string;
  variables: Record<string, string>;
  limits: Limits;
  input: JsonObject;
}

/** The same, under the names that journals have. */
export type StoredHandover = Omit<Handover, 'spec' | 'concurrencyGroup'> & {
  facts: Handover['spec'];
  lane: Handover['concurrencyGroup'];
};

export function readHandover({ facts, lane, ...rest }: StoredHandover): Handover {
  return { ...rest, spec: facts, concurrencyGroup: lane };
}

interface Surroundings {
  /** The edition of the graph language in which the run's version was saved. */
  edition: number;
  variableNames: string[];
  variables: Record<string, string>;
  limits: Limits;
}

/**
 * A replay knows what has been done by what it would send. So a lineage that began in edition 1 keeps
 * that edition for as long as it runs versions that were saved in it, and repeats no effect.
 */
function formatOf({ spec }: Run, versionEdition: number): number {
  return spec.effects.edition === undefined && versionEdition < 2 ? 1 : JOURNAL_FORMAT;
}

/** The input is spliced in as the text that it was stored as. */
export function printHandover(run: Run, input: string, surroundings: Surroundings): string {
  const { id, organizationId, pipelineId, concurrencyGroup, spec, startedAt } = run;
  const { edition, variableNames, variables, limits } = surroundings;
  const head: Omit<StoredHandover, 'input'> = {
    format: formatOf(run, edition),
    id,
    organizationId,
    pipelineId,
    lane: concurrencyGroup,
    facts: spec,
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
