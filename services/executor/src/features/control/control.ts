import { failedPrecondition, fields, isFinal, unavailable } from '@penstock/api';
import { parseOwnJson } from '@penstock/json';
import type { RestateClient } from '@penstock/restate/client';
import { checked, type Database, type MemberCall } from '@penstock/service-kit';
import { z } from 'zod';
import type { Admission } from '../../runs/admission/admission';
import { rerunOf } from '../../runs/admission/reruns';
import { targetOf } from '../../runs/admission/targets';
import type { RequestedActions } from '../../runs/control/requested-actions';
import type { RunReader } from '../../runs/store/reader';
import { runsCausedBy } from '../../runs/store/rows';
import { isWorkflowRun, type Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import { inputToRepeat } from '../../runs/store/sealed';
import type { Waiters } from '../../runs/store/waiters';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import { isNeeded, isOverruled, VERBS, type Verb } from './verbs';

/** How long a call waits to answer with the run as it has become. The requested action holds either way. */
const TIMEOUT_MS = 5000;

const keyRule = z.object({ idempotencyKey: fields.line(200) });

interface ControlDependencies {
  database: Database;
  reader: RunReader;
  runStore: RunStore;
  catalog: Catalog;
  restate: RestateClient;
  admission: Admission;
  requestedActions: RequestedActions;
  waiters: Waiters;
}

/** What callers can do to a run. Each is audited, and asking twice does it once. */
export class Control {
  constructor(private readonly deps: ControlDependencies) {}

  async ask(call: MemberCall, id: string, verb: Verb): Promise<Run> {
    const run = await this.requestAction(call, await this.deps.reader.getFor(call, id), verb);
    if (isFinal(run.status) && run.status !== VERBS[verb].leadsTo) {
      throw failedPrecondition(`The run has already ended as ${run.status}.`);
    }
    return run;
  }

  async reset(call: MemberCall, request: { id: string; idempotencyKey: string }): Promise<Run> {
    const { database, catalog, runStore, admission } = this.deps;
    const key = checked(keyRule, request).idempotencyKey;
    const found = await this.deps.reader.getFor(call, request.id);
    const { id, organizationId, pipelineId } = found;
    // Before the kill, so that a run which cannot start again is left alone.
    const { code } = found.spec;
    if (isWorkflowRun(code)) {
      throw failedPrecondition(
        "A workflow's id runs once, so it cannot be reset. Start a new one.",
      );
    }
    const pipeline = await catalog.runnable(askerOf(call), pipelineId);
    const cause = key ? `reset/${id}/${key}` : null;
    const [first] = cause
      ? await database.use((sql) => runsCausedBy(sql, organizationId, cause))
      : [];
    if (first) return first;
    const input = await database.use((sql) => inputToRepeat(sql, catalog, found));
    if (code) {
      targetOf(
        pipeline,
        { handler: code.handler, key: code.key ?? '' },
        parseOwnJson(input.inputJson),
        id,
      );
    }
    if (!isFinal((await this.requestAction(call, found, 'kill')).status)) {
      throw unavailable('The run has not ended yet.');
    }

    return runStore.write(async (transaction) => {
      const [old = found] = await transaction.lock([id]);
      const [earlier] = cause ? await runsCausedBy(transaction.sql, organizationId, cause) : [];
      if (earlier) return earlier;
      const anew = { pipeline, cause, trace: call.trace, rerunBy: call.caller.actor };
      const draft = rerunOf(old, input, anew);
      const [rerun] = await admission.admit(transaction, [draft]);
      if (!rerun) throw new TypeError('A reset was neither found nor started');
      transaction.apply(old, { type: 'deadLetterSettled', as: 'REPLAYED' });
      transaction.audit(call, 'run.reset', old, { rerunId: rerun.id });
      return rerun;
    });
  }

  private async requestAction(call: MemberCall, found: Run, verb: Verb): Promise<Run> {
    const { restate, runStore, requestedActions, waiters } = this.deps;
    if (isFinal(found.status)) return found;
    await restate.requireUp();
    await runStore.write(async (transaction) => {
      const [run] = await transaction.lockLive([found.id]);
      if (run && isOverruled(run, verb)) throw failedPrecondition('The run is being stopped.');
      if (!run || !isNeeded(run, verb)) return;
      requestedActions.request(transaction, run, verb);
      if (verb === 'pause') transaction.annotate(run, { pausedBy: call.caller.actor });
      transaction.audit(call, VERBS[verb].action, run);
    });
    const requested = await this.deps.reader.getFor(call, found.id);
    return waiters.until(
      call,
      requested,
      ({ requestedAction }) => requestedAction === null,
      TIMEOUT_MS,
    );
  }
}
