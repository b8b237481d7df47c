import { randomUUID } from 'node:crypto';
import { ApiError, MAIN_HANDLER, RUN_ENDED_EVENTS, RUN_EVENTS, type Side } from '@penstock/api';
import { EDITION } from '@penstock/graph';
import { printJson, type Json } from '@penstock/json';
import {
  childTrace,
  idMaker,
  traceHeaders,
  traceIdOf,
  type Redactor,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import { sideOf } from '../../shared/catalog/canary';
import type { Catalog } from '../../shared/catalog/catalog';
import { scenarioOf, type CompiledPipeline } from '../../shared/catalog/compile';
import { indexedValues } from '../../shared/records/indexed-values';
import { markOutcome, runAttributes } from '../../shared/records/spans';
import type { Cause } from '../store/metadata';
import { insertionOfNew, insertRuns, type NewRun } from '../store/rows';
import {
  isWorkflowRun,
  outcomeWithout,
  type EffectSpec,
  type Run,
  type RunSpec,
} from '../store/run';
import { initialState, type Acceptance } from '../store/state-machine';
import { surfacesFor } from '../store/surfaces';
import type { RunTransaction } from '../store/transaction';
import type { Backlog } from './backlog';
import { ChainLimits } from './chains';
import { concurrencyGroupOf } from './concurrency-keys';
import { turnAttributes } from './gen-ai-spans';
import { keptInput } from './kept-input';
import type { QueueBypass } from './queue-bypass';
import { targetOf, type Aim } from './targets';

type Derived =
  | 'pipelineKey'
  | 'version'
  | 'trigger'
  | 'trace'
  | 'traceId'
  | 'effects'
  | 'salt'
  | 'index'
  | 'measure'
  | keyof Side
  | 'redactPaths'
  | 'lacksInput';

/** A run that is to be accepted. */
export interface Draft extends Omit<RunSpec, Derived> {
  /** Given only where it must be known beforehand. */
  id?: string;
  organizationId: string;
  pipeline: CompiledPipeline;
  input: Json;
  /** Given where the input has been printed already. */
  inputJson?: string | undefined;
  /** The same cause starts a pipeline once. */
  cause: string | null;
  /** Where the run's span goes. */
  trace: Trace;
  /** Unset for a run that repeats and continues no other. */
  effects?: EffectSpec;
  /** The default is the pipeline's own. */
  trigger?: string;
  /** Where a code run is to start, if `code` does not say so already. */
  aim?: Aim;
  /** It goes ahead of its organization's queue and its pipeline's limit. */
  isUrgent?: boolean;
  /** That of the run or the event which gives rise to it, if that has one. */
  redactor?: Redactor | undefined;
  /** Set if Restate is running it already. */
  invocationId?: string;
}

/** Accepts runs into the queue, whatever started them. */
export class Admission {
  readonly newId: () => string;
  private readonly chains: ChainLimits;

  constructor(
    private readonly context: ServiceContext,
    private readonly backlog: Backlog,
    private readonly catalog: Catalog,
    private readonly bypass: QueueBypass,
  ) {
    this.newId = idMaker(context.clock);
    this.chains = new ChainLimits(context.env);
  }

  /**
   * Gives each draft's run, or `undefined` where its cause has already started one. `areNew` says
   * that this is very unlikely.
   */
  async admit(
    transaction: RunTransaction,
    drafts: Draft[],
    { areNew = false } = {},
  ): Promise<(Run | undefined)[]> {
    if (drafts.length === 0) return [];
    const refusals = await this.chains.grow(transaction, drafts);
    const groups = await Promise.all(
      drafts.map((draft) => concurrencyGroupOf(this.catalog, draft)),
    );
    const redactors = await Promise.all(drafts.map((draft) => this.redactorFor(draft)));
    const made = drafts.map((draft, index) =>
      this.make(
        { ...draft, redactor: redactors[index] },
        transaction.now,
        refusals[index],
        groups[index] ?? null,
      ),
    );
    const bypasses = await this.bypass.choose(transaction, made);
    const rows = made.map(({ run }) => bypasses.get(run.id)?.row ?? run);
    const assume = areNew ? transaction.assume : undefined;
    assume?.(insertionOfNew(rows));
    const inserted = assume ? undefined : await insertRuns(transaction.sql, rows);

    return made.map(({ run, span, limit }) => {
      // A span that is never ended is never exported.
      if (inserted && !inserted.has(run.id)) return undefined;
      const begun = run.invocationId ? RUN_EVENTS.started : RUN_EVENTS.queued;
      transaction.emit(run, run.outcome ? RUN_ENDED_EVENTS.FAILED : begun, run.inputJson);
      transaction.afterCommit.push(() => span.end());
      const { concurrencyGroup: id, pipelineId } = run;
      if (id) transaction.groups.set(id, { id, pipelineId, limit });

      const { row, eager } = bypasses.get(run.id) ?? {};
      if (row && eager) {
        transaction.emit(row, RUN_EVENTS.started);
        transaction.afterCommit.push(() => eager.execute(row));
      } else if (row) {
        // An urgent run goes to Restate whether or not its worker is there.
        const isFirstClaim = run.stage === 'ready';
        transaction.leased.push({ run: row, input: row.sealed ?? row.inputJson, isFirstClaim });
      } else if (run.status === 'QUEUED') {
        transaction.queued++;
        transaction.afterCommit.push(() => this.backlog.noteQueued(run.organizationId));
      }
      return run;
    });
  }

  /** A graph that redacts nothing has no key for the answer of a child that does. */
  private async redactorFor(draft: Draft): Promise<Redactor | undefined> {
    if (draft.parent?.awakeableId && !draft.redactor) return undefined;
    return this.catalog.redactorFor(draft, draft.redactor);
  }

  private make(draft: Draft, now: Date, pastLimit: string | undefined, ownGroup: string | null) {
    const {
      id = this.newId(),
      organizationId,
      pipeline,
      input,
      inputJson = printJson(input),
      cause,
      trace,
      effects,
      trigger = pipeline.trigger,
      aim: _aim,
      isUrgent,
      invocationId,
      redactor,
      ...given
    } = draft;
    const kept = redactor && keptInput(redactor, { input, inputJson, event: given.event });
    const { code, refusal } = aimed(draft, id, pastLimit);
    if (refusal && redactor) refusal.reason = redactor.text(refusal.reason);
    const candidate = pipeline.code ? undefined : pipeline.candidate;
    const side = candidate && sideOf(pipeline.id, candidate, { id, subject: given.subject });
    const labels = { ...given, pipelineKey: pipeline.key, version: pipeline.version, ...side };
    const attributes = { ...runAttributes(id, labels), ...turnAttributes(pipeline.key, code) };
    const span = this.context.tracer.startSpan(`run ${pipeline.key}`, { attributes }, trace);
    const below = childTrace(span, trace);
    const concurrencyGroup = refusal || isUrgent || invocationId ? null : ownGroup;
    const run: NewRun = {
      id,
      organizationId,
      pipelineId: pipeline.id,
      cause,
      // Restate has seen to it that one which it is running has an id of its own.
      workflowId: isWorkflowRun(code) && !invocationId && !refusal ? (code?.key ?? null) : null,
      isDescribed: pipeline.code?.isDescribed ?? false,
      inputJson: kept?.inputJson ?? inputJson,
      sealed: kept?.sealed,
      concurrencyGroup,
      spec: {
        ...labels,
        ...kept?.spec,
        code,
        surfaces: given.isDry
          ? { cardOf: null }
          : surfacesFor(scenarioOf(pipeline)?.code, given.surfaces),
        trigger,
        trace: traceHeaders(below),
        traceId: traceIdOf(below),
        salt: randomUUID(),
        measure: measureOf(draft, code),
        index: pipeline.index && indexedValues(pipeline.index, kept?.input ?? input),
        effects: effects ?? {
          lineage: id,
          context: { byValue: id, byPosition: id },
          volatile: [],
          recalls: false,
          // Only a dead letter keeps redacted values past its end.
          keeps: given.unattended || !redactor,
          recordsHazards: true,
          edition: EDITION,
        },
      },
      revision: 1,
      ...initialState(acceptanceOf(draft, refusal, concurrencyGroup), now),
    };
    if (refusal) markOutcome(span, refusal.errorClass);
    const { concurrency, updatedAt } = pipeline;
    return {
      run,
      pipeline: (side?.candidate && candidate?.canary) || pipeline,
      start: { input, event: given.event, redactor },
      span,
      limit: concurrency && { slots: concurrency.limit, setAt: updatedAt },
    };
  }
}

function measureOf({ pipeline, isDry }: Draft, target: RunSpec['code']): RunSpec['measure'] {
  if (pipeline.code?.measureAfterMs === undefined || target?.handler !== MAIN_HANDLER || isDry) {
    return undefined;
  }
  return { afterMs: pipeline.code.measureAfterMs, definitionHash: pipeline.code.definitionHash };
}

function acceptanceOf(
  { parent, effects, unattended, invocationId, isUrgent }: Draft,
  refusal: Cause | undefined,
  concurrencyGroup: string | null,
): Acceptance {
  if (refusal) {
    // Replaying a child and its ancestor both would do its work twice.
    const isReplayedByAncestor = parent?.awakeableId && (effects?.keeps ?? unattended);
    const outcome = outcomeWithout('FAILED', refusal.errorClass, refusal.reason);
    return { type: 'refused', outcome, isDeadLetter: !isReplayedByAncestor };
  }
  if (invocationId) return { type: 'adopted', invocationId };
  if (isUrgent) return { type: 'urgent' };
  return { type: 'queued', hasConcurrencyGroup: concurrencyGroup !== null };
}

/** Where a run starts or, if it cannot, why it fails at once. */
function aimed(
  { pipeline, code, aim = {}, input, due, rerunOf }: Draft,
  id: string,
  pastLimit: string | undefined,
): { code?: RunSpec['code']; refusal?: Cause } {
  if (pastLimit) return { code, refusal: { errorClass: 'chain_limit', reason: pastLimit } };
  const scenario = scenarioOf(pipeline);
  if (code || !scenario) return { code };
  const { targetKey } = scenario.code;
  const freshId = due && targetKey && !rerunOf ? `${targetKey}-${due.at}` : id;
  try {
    return { code: targetOf(pipeline, aim, input, freshId) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { refusal: { errorClass: 'invalid_input', reason: error.message } };
  }
}
