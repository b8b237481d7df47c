import { RUN_ENDED_EVENTS, RUN_EVENTS } from '@penstock/api';
import { keyText, readPath } from '@penstock/graph';
import { printJson, type JsonObject } from '@penstock/json';
import {
  childTrace,
  derivedId,
  idMaker,
  traceHeaders,
  traceIdOf,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import type { CompiledPipeline } from '../catalog/compile';
import type { Change } from '../ledger/change';
import { outcomeWithout, type EffectFacts, type Run, type RunFacts } from '../ledger/run';
import { insertRuns, type NewRun } from '../ledger/store';
import { markOutcome, runAttributes } from '../runs/spans';
import type { Backlog } from './backlog';
import { ChainLimits } from './chains';

type Derived = 'pipelineKey' | 'version' | 'trigger' | 'trace' | 'traceId' | 'effects';

/** A run that is to be accepted. */
export interface Draft extends Omit<RunFacts, Derived> {
  /** Given only where it must be known beforehand. */
  id?: string;
  organizationId: string;
  pipeline: CompiledPipeline;
  input: JsonObject;
  /** The same cause starts a pipeline once. */
  cause: string | null;
  /** Where the run's span goes. */
  trace: Trace;
  /** Unset for a run that repeats and continues no other. */
  effects?: EffectFacts;
}

/** Accepts runs into the queue, whatever started them. */
export class Admission {
  readonly newId: () => string;
  private readonly chains: ChainLimits;

  constructor(
    private readonly context: ServiceContext,
    private readonly backlog: Backlog,
  ) {
    this.newId = idMaker(context.clock);
    this.chains = new ChainLimits(context.env);
  }

  /** Gives each draft's run, or `undefined` where its cause has already started one. */
  async admit(change: Change, drafts: Draft[]): Promise<(Run | undefined)[]> {
    if (drafts.length === 0) return [];
    const refusals = await this.chains.grow(change, drafts);
    const made = drafts.map((draft, index) => this.make(draft, change.now, refusals[index]));
    const inserted = await insertRuns(
      change.sql,
      made.map(({ run }) => run),
    );

    change.added += inserted.size;
    return made.map(({ run, span, limit }) => {
      // A span that is never ended is never exported.
      if (!inserted.has(run.id)) return undefined;
      change.tell(run, run.outcome ? RUN_ENDED_EVENTS.FAILED : RUN_EVENTS.queued, run.input);
      if (run.lane) change.lanes.set(run.lane, { id: run.lane, pipelineId: run.pipelineId, limit });
      change.afterCommit.push(() => {
        this.backlog.noteQueued(run.organizationId);
        span.end();
      });
      return run;
    });
  }

  private make(draft: Draft, now: Date, refusal: string | undefined) {
    const {
      id = this.newId(),
      organizationId,
      pipeline,
      input,
      cause,
      trace,
      effects,
      ...given
    } = draft;
    const labels = { ...given, pipelineKey: pipeline.key, version: pipeline.version };
    const attributes = runAttributes(id, labels);
    const span = this.context.tracer.startSpan(`run ${pipeline.key}`, { attributes }, trace);
    const below = childTrace(span);
    const lane = refusal ? null : laneOf(draft);
    const run: NewRun = {
      id,
      organizationId,
      pipelineId: pipeline.id,
      cause,
      input,
      lane,
      facts: {
        ...labels,
        trigger: pipeline.trigger,
        trace: traceHeaders(below),
        traceId: traceIdOf(below),
        effects: effects ?? {
          lineage: id,
          context: { byValue: id, byPosition: id },
          volatile: [],
          recalls: false,
          keeps: given.unattended,
        },
      },
      stage: lane ? 'held' : 'ready',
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
    };
    if (refusal) {
      const outcome = outcomeWithout('FAILED', 'chain_limit', refusal);
      Object.assign(run, {
        stage: null,
        status: 'FAILED',
        // Replaying a child and its ancestor both would do its work twice.
        deadLetter: given.parent && run.facts.effects.keeps ? null : 'OPEN',
        finishedAt: now,
        outcome,
      });
      markOutcome(span, outcome.errorClass);
    }
    const { concurrency, updatedAt } = pipeline;
    return { run, span, limit: concurrency && { slots: concurrency.limit, setAt: updatedAt } };
  }
}

/** Runs that lack the value at `keyFrom` share one lane. */
function laneOf({ pipeline, input, event, parent }: Draft): string | null {
  if (!pipeline.concurrency) return null;
  const { keyFrom } = pipeline.concurrency;
  const key = keyFrom === undefined ? '' : keyText(readPath(keyFrom, input, event) ?? '');
  const lane = derivedId(pipeline.id, printJson(key));
  // A child runs in its ancestor's slot. Waiting for another, it could wait for ever.
  return parent?.lanes.includes(lane) ? null : lane;
}
