import { failedPrecondition, unavailable } from '@penstock/api';
import type { Json } from '@penstock/json';
import type { Database, Redactor, Trace } from '@penstock/service-kit';
import type { Admission, Draft } from '../../runs/admission/admission';
import { causeOfKey } from '../../runs/admission/repeats';
import type { Answers } from '../../runs/children/answers';
import {
  agentChildSpec,
  proposerChildSpec,
  workflowChildSpec,
  type AgentOrder,
  type ChildSpec,
} from '../../runs/children/child-specs';
import { addDelegation, delegationAt } from '../../runs/children/delegations';
import { inheritanceOf } from '../../runs/children/inheritance';
import { runsCausedBy } from '../../runs/store/rows';
import { isDryBelow, type Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';

export interface DelegatorDependencies {
  database: Database;
  catalog: Catalog;
  runStore: RunStore;
  admission: Admission;
  answers: Answers;
}

/** The step that waits. */
export interface Site {
  caller: Run;
  step: string;
  trace: Trace;
  redactor: Redactor | undefined;
}

interface WorkflowOrder {
  pipeline: string;
  input: Json;
  idempotencyKey: string;
}

/** The run that a step is to wait for. */
interface Target {
  cause: string;
  /** It goes on when its caller ends, unless the caller was cancelled. */
  isIndependent: boolean;
  /** A run that is there already, or what to start. */
  find(): Promise<Run | ChildSpec>;
}

/** Starts the runs that helpers wait for. A step that asks again gets the run that it had. */
export class Delegator {
  constructor(private readonly deps: DelegatorDependencies) {}

  toAgent(site: Site, order: AgentOrder): Promise<string> {
    return this.delegate(site, {
      cause: causeOfChild(site),
      isIndependent: false,
      find: () => agentChildSpec(this.deps.catalog, site.caller, order),
    });
  }

  toProposer(site: Site, { pipeline, input }: Omit<WorkflowOrder, 'idempotencyKey'>) {
    return this.delegate(site, {
      cause: causeOfChild(site),
      isIndependent: false,
      find: () => proposerChildSpec(this.deps.catalog, site.caller, pipeline, input),
    });
  }

  toWorkflow(site: Site, { pipeline: name, input, idempotencyKey }: WorkflowOrder) {
    const { catalog, database } = this.deps;
    const { id, organizationId } = site.caller;
    if (isDryBelow(site.caller)) throw failedPrecondition('A dry run cannot run a workflow.');
    const cause = idempotencyKey ? causeOfKey(idempotencyKey) : `workflow/${id}/${site.step}`;
    // A key that has been seen joins its run, whatever the input is and the pipeline has become.
    const find = async () => {
      const pipeline = await catalog.pipelineNamed({ organizationId }, name);
      const earlier = await database.use((sql) => runsCausedBy(sql, organizationId, cause));
      const joined = earlier.find(
        ({ pipelineId, spec }) => pipelineId === pipeline?.id && !spec.code,
      );
      return joined ?? workflowChildSpec(catalog, organizationId, name, input);
    };
    return this.delegate(site, { cause, isIndependent: true, find });
  }

  private async delegate(site: Site, target: Target): Promise<string> {
    const { database, runStore, admission, answers } = this.deps;
    const { caller, step } = site;
    const earlier = await database.use((sql) => delegationAt(sql, caller.id, step));
    const found = earlier ? { id: earlier.runId } : await target.find();

    return runStore.write(async (transaction) => {
      // With its caller locked, a run cannot slip past the end that would cancel it.
      const [live] = await transaction.lockLive([caller.id]);
      if (!live) throw failedPrecondition('The run has ended.');
      // A call that its worker had given up on may have got here first.
      const meanwhile = await delegationAt(transaction.sql, caller.id, step);
      const wanted = meanwhile ? { id: meanwhile.runId } : found;
      const [made] =
        'id' in wanted
          ? [wanted]
          : await admission.admit(transaction, [draftOf(site, wanted, target.cause)]);
      // Another caller has just used the key, and the next try joins its run.
      const [run] = made ? await transaction.lock([made.id]) : [];
      if (!run) throw unavailable('The run is being started.');

      const { isIndependent } = target;
      await addDelegation(transaction.sql, {
        callerId: caller.id,
        step,
        runId: run.id,
        isIndependent,
      });
      transaction.annotate(live, { hasDelegated: true });
      transaction.annotate(run, { isAwaited: true });
      await answers.add(transaction, [run]);
      return run.id;
    });
  }
}

const causeOfChild = ({ caller, step }: Site) => `child/${caller.id}/step ${step}`;

function draftOf({ caller, trace, redactor }: Site, childSpec: ChildSpec, cause: string): Draft {
  return { ...inheritanceOf(caller), ...childSpec, cause, trace, redactor };
}
