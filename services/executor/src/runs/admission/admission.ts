import { ApiError, RUN_ENDED_EVENTS, RUN_EVENTS } from '@penstock/api';
import { EDITION } from '@penstock/graph';
import type { Json } from '@penstock/json';
import {
  childTrace,
  idMaker,
  traceHeaders,
  traceIdOf,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import type { Catalog } from '../../shared/catalog/catalog';
import { scenarioOf, type CompiledPipeline } from '../../shared/catalog/compile';
import { markOutcome, runAttributes } from '../../shared/records/spans';
import type { Cause } from '../store/metadata';
import { insertRuns, type NewRun } from '../store/rows';
import {
  isWorkflowRun,
  outcomeWithout,
  type EffectFacts,
  type Run,
  type RunFacts,
} from '../store/run';
import { surfacesFor } from '../store/surfaces';
import type { Change } from '../store/transaction';
import type { Backlog } from './backlog';
import { ChainLimits } from './chains';
import { laneOf } from './concurrency-keys';
import { targetOf, type Aim } from './targets';
import { turnAttributes } from './turn-attributes';

type Derived = 'pipelineKey' | 'version' | 'trigger' | 'trace' | 'traceId' | 'effects';

/** A run that is to be accepted. */
export interface Draft extends Omit<RunFacts, Derived> {
  /** Given only where it must be known beforehand. */
  id?: string;
  organizationId: string;
  pipeline: CompiledPipeline;
  input: Json;
  /** The same cause starts a pipeline once. */
  cause: string | null;
  /** Where the run's span goes. */
  trace: Trace;
  /** Unset for a run that repeats and continues no other. */
  effects?: EffectFacts;
  /** The default is the pipeline's own. */
  trigger?: string;
  /** Where a code run is to start, if `code` does not say so already. */
  aim?: Aim;
  /** It goes ahead of its organization's queue and its pipeline's limit. */
  isUrgent?: boolean;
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
  ) {
    this.newId = idMaker(context.clock);
    this.chains = new ChainLimits(context.env);
  }

  /** Gives each draft's run, or `undefined` where its cause has already started one. */
  async admit(change: Change, drafts: Draft[]): Promise<(Run | undefined)[]> {
    if (drafts.length === 0) return [];
    const refusals = await this.chains.grow(change, drafts);
    const lanes = await Promise.all(drafts.map((draft) => laneOf(this.catalog, draft)));
    const made = drafts.map((draft, index) =>
      this.make(draft, change.now, refusals[index], lanes[index] ?? null),
    );
    const inserted = await insertRuns(
      change.sql,
      made.map(({ run }) => run),
    );

    change.added += inserted.size;
    return made.map(({ run, span, limit }) => {
      // A span that is never ended is never exported.
      if (!inserted.has(run.id)) return undefined;
      const begun = run.invocationId ? RUN_EVENTS.started : RUN_EVENTS.queued;
      change.tell(run, run.outcome ? RUN_ENDED_EVENTS.FAILED : begun, run.input);
      if (run.lane) change.lanes.set(run.lane, { id: run.lane, pipelineId: run.pipelineId, limit });
      change.afterCommit.push(() => {
        if (run.status === 'QUEUED') this.backlog.noteQueued(run.organizationId);
        span.end();
      });
      return run;
    });
  }

  private make(draft: Draft, now: Date, pastLimit: string | undefined, ownLane: string | null) {
    const {
      id = this.newId(),
      organizationId,
      pipeline,
      input,
      cause,
      trace,
      effects,
      trigger = pipeline.trigger,
      aim: _aim,
      isUrgent,
      invocationId,
      ...given
    } = draft;
    const { code, refusal } = aimed(draft, id, pastLimit);
    const labels = { ...given, pipelineKey: pipeline.key, version: pipeline.version };
    const attributes = { ...runAttributes(id, labels), ...turnAttributes(pipeline.key, code) };
    const span = this.context.tracer.startSpan(`run ${pipeline.key}`, { attributes }, trace);
    const below = childTrace(span, trace);
    const lane = refusal || isUrgent || invocationId ? null : ownLane;
    const run: NewRun = {
      id,
      organizationId,
      pipelineId: pipeline.id,
      cause,
      // Restate has seen to it that one which it is running has an id of its own.
      workflowId: isWorkflowRun(code) && !invocationId && !refusal ? (code?.key ?? null) : null,
      isDescribed: pipeline.code?.isDescribed ?? false,
      input,
      lane,
      facts: {
        ...labels,
        code,
        surfaces: given.isDry
          ? { cardOf: null }
          : surfacesFor(scenarioOf(pipeline)?.code, given.surfaces),
        trigger,
        trace: traceHeaders(below),
        traceId: traceIdOf(below),
        effects: effects ?? {
          lineage: id,
          context: { byValue: id, byPosition: id },
          volatile: [],
          recalls: false,
          keeps: given.unattended,
          recordsHazards: true,
          edition: EDITION,
        },
      },
      stage: isUrgent ? 'handing' : lane ? 'held' : 'ready',
      status: 'QUEUED',
      revision: 1,
      invocationId: null,
      wish: null,
      wishDueAt: null,
      lastFailure: null,
      deadLetter: null,
      startedAt: null,
      finishedAt: null,
      outcome: null,
      notes: null,
    };
    if (refusal) {
      const outcome = outcomeWithout('FAILED', refusal.errorClass, refusal.reason);
      Object.assign(run, {
        stage: null,
        status: 'FAILED',
        // Replaying a child and its ancestor both would do its work twice.
        deadLetter: given.parent?.awakeableId && run.facts.effects.keeps ? null : 'OPEN',
        finishedAt: now,
        outcome,
      });
      markOutcome(span, outcome.errorClass);
    } else if (invocationId) {
      Object.assign(run, { stage: 'resting', status: 'RUNNING', invocationId, startedAt: now });
    }
    const { concurrency, updatedAt } = pipeline;
    return { run, span, limit: concurrency && { slots: concurrency.limit, setAt: updatedAt } };
  }
}

/** Where a run starts or, if it cannot, why it fails at once. */
function aimed(
  { pipeline, code, aim = {}, input, due, rerunOf }: Draft,
  id: string,
  pastLimit: string | undefined,
): { code?: RunFacts['code']; refusal?: Cause } {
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
