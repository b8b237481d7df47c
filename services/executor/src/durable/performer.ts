import { StepError, type Action, type HttpReply, type RequestCall } from '@penstock/graph';
import { derivedId, type Trace } from '@penstock/service-kit';
import { isRefusal, type Catalog } from '../catalog/catalog';
import { isPassingStatus } from '../egress/exchange';
import type { RequestSender } from '../egress/sender';
import type { Admission } from '../intake/admission';
import { GRAPH_HANDLER } from '../intake/start';
import type { Ledger } from '../ledger/ledger';
import { chainAfter, traceOf, type RunIdentity } from '../ledger/run';
import { runsCausedBy } from '../ledger/store';
import type { EffectKey } from './effect-keys';
import type { EffectStore } from './effect-store';
import { retryAfterMs, type Tried } from './retries';

export interface PerformerParts {
  clock: () => number;
  catalog: Catalog;
  sender: RequestSender;
  effects: EffectStore;
  ledger: Ledger;
  admission: Admission;
}

export type ChildAction = Extract<Action, { kind: 'call-pipeline' }>;

/** Makes single attempts at one run's effects. Each bears being repeated after a crash. */
export class Performer {
  constructor(
    private readonly parts: PerformerParts,
    private readonly run: RunIdentity,
  ) {}

  async request(call: RequestCall, key: EffectKey, trace: Trace): Promise<Tried<HttpReply>> {
    const { catalog, sender, clock } = this.parts;
    const asker = { organizationId: this.run.organizationId, trace };
    const environment = await catalog.environment(asker);
    // A connection that has been pointed elsewhere makes it another request.
    const base = environment.connections.find(({ name }) => name === call.connection)?.baseUrl;
    const keepAs = base === undefined ? key.loose : derivedId(key.loose, base);
    const recalled = await this.recall<HttpReply>(keepAs);
    if (recalled) return recalled;

    const build: RequestCall['build'] = (secrets) => {
      const request = call.build(secrets);
      return { ...request, headers: { 'idempotency-key': key.exact, ...request.headers } };
    };
    const value = await sender.send({ ...call, build }, asker, environment);
    if (value.status >= 200 && value.status <= 299) return { value, keepAs };
    const problem = `${call.shown.method} ${call.shown.url} answered ${value.status}`;
    if (!isPassingStatus(value.status)) return { value, problem };
    return {
      value,
      problem,
      passing: { afterMs: retryAfterMs(value.headers['retry-after'], clock()) },
    };
  }

  /** Does something, unless a run that this one replays has done it. */
  async once<T>(keepAs: string, work: () => Promise<T>): Promise<Tried<T>> {
    return (await this.recall<T>(keepAs)) ?? { value: await work(), keepAs };
  }

  async recall<T>(key: string): Promise<Tried<T> | undefined> {
    const { lineage, recalls } = this.run.facts.effects;
    const value = recalls ? await this.parts.effects.recall<T>(lineage, key) : undefined;
    return value === undefined ? undefined : { value, recalled: true };
  }

  /** Queues a child, whose end resolves the awakeable, and gives its id. */
  async startChild(action: ChildAction, key: string, awakeableId: string): Promise<string> {
    const { ledger, admission } = this.parts;
    const { id, organizationId, lane, facts } = this.run;
    const pipeline = await this.pipelineFor(action);
    const cause = `child/${id}/${key}`;
    const child = await ledger.write(async (change) => {
      // With its parent locked, a child cannot slip past the end that would cancel it.
      const [parent] = await change.lockLive([id]);
      if (!parent) throw new StepError('child', 'The run has ended', { ends: 'run' });
      const [earlier] = await runsCausedBy(change.sql, organizationId, cause);
      if (earlier) return earlier;
      const { organizationName, startedBy, subject, correlationId, chain, effects } = facts;
      const lanes = [...(facts.parent?.lanes ?? []), ...(lane ? [lane] : [])];
      const [admitted] = await admission.admit(change, [
        {
          organizationId,
          organizationName,
          pipeline,
          input: action.input,
          cause,
          startedBy,
          subject,
          correlationId,
          trace: traceOf(this.run),
          parent: { id, awakeableId, lanes },
          chain: chainAfter(id, chain),
          effects: { ...effects, scope: key },
          unattended: false,
        },
      ]);
      return admitted;
    });
    if (!child) throw new TypeError('A child was neither found nor started');
    // One that a chain's limit refused has ended without telling its parent.
    if (child.deadLetter) throw new StepError('chain_limit', child.outcome?.reasons[0] ?? '');
    return child.id;
  }

  private async pipelineFor({ pipeline, handler }: ChildAction) {
    if (handler !== GRAPH_HANDLER) {
      throw new StepError('missing_value', `The graph "${pipeline}" has no handler "${handler}"`);
    }
    try {
      return await this.parts.catalog.runnable(
        { organizationId: this.run.organizationId },
        pipeline,
      );
    } catch (error) {
      if (!isRefusal(error)) throw error;
      throw new StepError('missing_value', error.message.replace(/\.$/, ''));
    }
  }
}
