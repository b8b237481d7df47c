import { unavailable } from '@penstock/api';
import { ownMember, printJson, type JsonObject } from '@penstock/json';
import type { Redactor } from '@penstock/service-kit';
import type { ParsedInput } from '../../runs/store/engine';
import type { RunSettings } from '../../runs/store/metadata';
import type { Run, RunIdentity } from '../../runs/store/run';
import type { RealInput } from '../../runs/store/sealed';
import type { Catalog } from '../../shared/catalog/catalog';
import type { CompiledGraph } from '../../shared/catalog/compile';
import type { Entry } from './journal';

/**
 * The shape of a run's journal: this input, the entries in `journal.ts`, and the outcome. A
 * release that changes any of them takes a new number, and still runs those with an older one.
 *
 * A run of format 1 uses edition 1 of the graph language. Only a run of format 2 can have begun
 * eagerly.
 */
const JOURNAL_FORMAT = 2;

/** That of a run which redacts values. Its input and each entry are sealed, around those of another format. */
const SEALED_FORMAT = 3;

/** What Restate starts a run with. It fixes all that the run's pure nodes can read. */
export interface Handover extends RunIdentity, RunSettings {
  format: number;
  startedAt: string;
  input: JsonObject;
  /** The named entries that the run committed while it was eager. Restate does not journal them. */
  eagerEntries?: [name: string, entry: Entry][];
  /** It was being paused or stopped when it ceased to be eager. */
  hasRequestedAction?: true;
  /** Set if the run redacts values. It is no part of the journal. */
  redactor?: Redactor | undefined;
}

/** The same, under the names that journals have. */
export type StoredHandover = Omit<Handover, 'spec' | 'concurrencyGroup'> & {
  facts: Handover['spec'];
  lane: Handover['concurrencyGroup'];
};

export type SealedHandover = Pick<Handover, 'format' | 'id' | 'organizationId'> & {
  sealed: string;
};

export async function readHandover(
  catalog: Catalog,
  stored: StoredHandover | SealedHandover,
  values?: string[],
): Promise<Handover> {
  if (stored.format > SEALED_FORMAT) throw unavailable('The run was started by a newer release.');
  if ('sealed' in stored) {
    const opener = await catalog.redactors.of(stored.organizationId);
    return readHandover(catalog, opener.openJson<StoredHandover>(stored.sealed), opener.values);
  }
  const { facts, lane, ...rest } = stored;
  const handover = { ...rest, spec: facts, concurrencyGroup: lane };
  return { ...handover, redactor: await catalog.redactorOf(handover, values) };
}

/**
 * A replay knows what has been done by what it would send. So a lineage that began in edition 1 keeps
 * that edition for as long as it runs versions that were saved in it, and repeats no effect.
 */
function formatOf({ spec }: Run, versionEdition: number): number {
  return spec.effects.edition === undefined && versionEdition < 2 ? 1 : JOURNAL_FORMAT;
}

/** The values of the variables that a run's graph reads. */
export async function variablesOf(
  catalog: Catalog,
  { organizationId }: Run,
  { variableNames }: Pick<CompiledGraph, 'variableNames'>,
): Promise<RunSettings['variables']> {
  if (variableNames.length === 0) return {};
  const { variables } = await catalog.environment({ organizationId });
  return Object.fromEntries(
    variableNames.flatMap((name) => {
      const value = ownMember(variables, name);
      return value === undefined ? [] : [[name, value]];
    }),
  );
}

function headOf(run: Run, format: number, settings: RunSettings) {
  const { id, organizationId, pipelineId, concurrencyGroup, spec } = run;
  const startedAt = run.startedAt?.toISOString() ?? '';
  return { format, id, organizationId, pipelineId, concurrencyGroup, spec, startedAt, ...settings };
}

export function eagerHandover(
  run: Run,
  settings: RunSettings,
  { input, event, redactor }: ParsedInput & { input: JsonObject },
): Handover {
  const head = headOf(run, JOURNAL_FORMAT, settings);
  return redactor
    ? { ...head, spec: { ...head.spec, event }, input, redactor }
    : { ...head, input };
}

interface HandoverContent {
  /** The edition of the graph language in which the run's version was saved. */
  edition: number;
  settings: RunSettings;
  input: RealInput;
  eagerEntries: string[];
}

/** The input and the entries are spliced in as the text that they were stored as. */
export function printHandover(run: Run, content: HandoverContent): string {
  const { edition, settings } = content;
  const { inputJson, event, redactor } = content.input;
  const eagerEntries = content.eagerEntries.map((entry) => redactor?.open(entry) ?? entry);
  const { spec, concurrencyGroup, ...rest } = headOf(run, formatOf(run, edition), settings);
  const head: Omit<StoredHandover, 'input'> = {
    ...rest,
    facts: { ...spec, event },
    lane: concurrencyGroup,
    ...(run.metadata?.eager && run.requestedAction && { hasRequestedAction: true }),
  };
  const text = `${printJson(head).slice(0, -1)},"eagerEntries":[${eagerEntries.join()}],"input":${inputJson}}`;
  if (!redactor) return text;
  const { id, organizationId } = run;
  return printJson({
    format: SEALED_FORMAT,
    id,
    organizationId,
    sealed: redactor.seal(text),
  } satisfies SealedHandover);
}
