import { durationMs, type Duration } from '@bufbuild/protobuf/wkt';
import {
  DurableRunService,
  invalidField,
  isFinal,
  isUnavailable,
  runMessage,
  RunStatus,
  type StartRunRequest,
  type WaitRunRequest,
} from '@penstock/api';
import {
  isHiddenFrom,
  requirePermission,
  rpcService,
  soleStarterFor,
  type Call,
  type Database,
  type MemberCall,
} from '@penstock/service-kit';
import { asMemberCall } from '@penstock/service-kit/auth/call';
import type { Calls } from '../features/control/calls';
import type { Control } from '../features/control/control';
import type { Verb } from '../features/control/verbs';
import type { DeadLetters } from '../features/dead-letters/dead-letters';
import type { Finding } from '../recovery/reconciler/findings';
import type { Survey } from '../recovery/restores/survey';
import type { RunReader } from '../runs/store/reader';
import { toRunDocument, type Run } from '../runs/store/run';
import type { RunStore } from '../runs/store/run-store';
import type { Waiters } from '../runs/store/waiters';
import type { Catalog } from '../shared/catalog/catalog';
import type { Starter } from '../triggers/start/starter';
import { replayPointOf } from './dead-letters';
import { findRun } from './find-run';

interface RunsApiDependencies {
  database: Database;
  catalog: Catalog;
  runStore: RunStore;
  reader: RunReader;
  starter: Starter;
  waiters: Waiters;
  control: Control;
  survey: Survey;
  calls: Calls;
  deadLetters: DeadLetters;
}

const hasEnded = ({ status }: Run) => isFinal(status);

/** Hides a run's data from an API key that repeats a start which another key has made. */
function withoutContent(run: Run): Run {
  const spec = { ...run.spec, subject: null, correlationId: null, index: undefined };
  return { ...run, spec, outcome: null, metadata: null, lastFailure: null };
}

function waitMsOf(duration: Duration, field: string): number {
  const ms = durationMs(duration);
  if (ms < 0) throw invalidField(field, 'This cannot be negative.');
  return ms;
}

export function durableRunHandlers(deps: RunsApiDependencies) {
  const { starter, waiters, control, survey, calls } = deps;
  const answer = (run: Run) => ({ run: runMessage(toRunDocument(run)) });
  const ask =
    (verb: Verb) =>
    async ({ id }: { id: string }, call: Call) =>
      answer(await control.ask(asMemberCall(call), id, verb));

  async function startRun(request: StartRunRequest, call: MemberCall) {
    const waitMs = request.wait ? waitMsOf(request.wait, 'wait') : 0;
    if (waitMs > 0 && !soleStarterFor(call)) requirePermission(call, 'run:read');
    const { run, ...repeat } = await starter.start(call, request);
    if (isHiddenFrom(call, run.spec)) return { ...answer(withoutContent(run)), ...repeat };
    const timeoutMs = repeat.conflict ? 0 : waitMs;
    const latest = await waiters.until(call, run, hasEnded, timeoutMs).catch((error: unknown) => {
      // The run is stored, and UNAVAILABLE would tell its caller to start it again.
      if (isUnavailable(error)) return run;
      throw error;
    });
    return { ...answer(latest), ...repeat };
  }

  async function waitRun(request: WaitRunRequest, call: MemberCall) {
    const timeoutMs = request.timeout ? waitMsOf(request.timeout, 'timeout') : Infinity;
    const run = await findRun(deps, call, request);
    return answer(await waiters.until(call, run, hasEnded, timeoutMs));
  }

  async function auditRepairs({ caller: { actor }, trace }: Call, findings: Finding[]) {
    const counts = new Map<string, number>();
    for (const { organizationId } of findings) {
      if (organizationId) counts.set(organizationId, (counts.get(organizationId) ?? 0) + 1);
    }
    for (const [organizationId, count] of counts) {
      const call = { caller: { organizationId, actor }, trace };
      await deps.runStore.write(async (transaction) =>
        transaction.auditAs(call, 'runs.reconciled', organizationId, { mended: count }),
      );
    }
  }

  return rpcService(DurableRunService, {
    startRun: (request, call) => startRun(request, asMemberCall(call)),
    waitRun: (request, call) => waitRun(request, asMemberCall(call)),
    callHandler: (request, call) => calls.callHandler(asMemberCall(call), request),
    resolveAwakeable: (request, call) => calls.resolveAwakeable(asMemberCall(call), request),

    cancelRun: ask('cancel'),
    killRun: ask('kill'),
    pauseRun: ask('pause'),
    resumeRun: ask('resume'),
    resetRun: async (request, call) => answer(await control.reset(asMemberCall(call), request)),

    async replayRun(request, call) {
      const { run, existing } = await deps.deadLetters.replayRun(
        asMemberCall(call),
        request.id,
        replayPointOf(request),
      );
      return { ...answer(run), existing };
    },

    async reconcileRuns({ apply }, call) {
      const isOperator = call.caller.kind === 'operator';
      const organizationId = isOperator ? undefined : asMemberCall(call).caller.organizationId;
      const found = await survey.take({ organizationId, apply, signal: call.signal() });
      if (apply) await auditRepairs(call, found.findings);
      const differences = found.findings.map(({ status, ...finding }) => ({
        ...finding,
        status: status && RunStatus[status],
      }));
      return { compared: found.compared, differences };
    },
  });
}
