import { durationMs } from '@bufbuild/protobuf/wkt';
import { DurableRunService, invalidField, isFinal, runMessage, RunStatus } from '@penstock/api';
import { memberService, type Database, type MemberCall } from '@penstock/service-kit';
import type { Catalog } from '../catalog/catalog';
import type { Calls } from '../code-runs/calls';
import type { Reconciler } from '../ending/reconciler';
import type { Waiters } from '../ending/waiters';
import type { Starter } from '../intake/start';
import type { RunReader } from '../ledger/reader';
import { documentOf, type Run } from '../ledger/run';
import type { Control, Verb } from './control';
import { findRun } from './find';

interface Parts {
  database: Database;
  catalog: Catalog;
  reader: RunReader;
  starter: Starter;
  waiters: Waiters;
  control: Control;
  reconciler: Reconciler;
  calls: Calls;
}

export function durableRunHandlers(parts: Parts) {
  const { starter, waiters, control, reconciler, calls } = parts;
  const answer = (run: Run) => ({ run: runMessage(documentOf(run)) });
  const ask =
    (verb: Verb) =>
    async ({ id }: { id: string }, call: MemberCall) =>
      answer(await control.ask(call, id, verb));

  return memberService(DurableRunService, {
    startRun: async (request, call) => answer(await starter.start(call, request)),

    async waitRun(request, call) {
      const timeoutMs = request.timeout ? durationMs(request.timeout) : Infinity;
      if (timeoutMs < 0) throw invalidField('timeout', 'This cannot be negative.');
      const run = await findRun(parts, call, request);
      return answer(await waiters.until(call, run, ({ status }) => isFinal(status), timeoutMs));
    },

    callHandler: (request, call) => calls.callHandler(call, request),
    resolveAwakeable: (request, call) => calls.resolveAwakeable(call, request),

    cancelRun: ask('cancel'),
    killRun: ask('kill'),
    pauseRun: ask('pause'),
    resumeRun: ask('resume'),
    resetRun: async (request, call) => answer(await control.reset(call, request)),

    async reconcileRuns({ apply }, call) {
      const { organizationId } = call.caller;
      const found = await reconciler.reconcile(organizationId, { apply, signal: call.signal() });
      const differences = found.differences.map(({ run, restateStatus }) => ({
        runId: run.id,
        status: RunStatus[run.status],
        restateStatus,
      }));
      return { compared: found.compared, differences };
    },
  });
}
