import { startTracing, type ServiceContext } from '@penstock/service-kit';
import { codeRunHandlers } from '../api/code-runs';
import { helperHandlers } from '../api/helpers/service';
import { workerHandlers } from '../api/workers';
import { Adoption } from '../engines/code/adoption';
import { Reports } from '../engines/code/reports';
import { Routing } from '../engines/code/workers/routing';
import { Settlement } from '../engines/code/workers/settlement';
import { Upkeep } from '../engines/code/workers/upkeep';
import type { Backtests } from '../features/backtests/backtests';
import type { Fence } from '../recovery/restores/fence';
import type { Answers } from '../runs/children/answers';
import type { Wishes } from '../runs/control/requested-actions';
import type { Ending } from '../runs/ending/ending';
import type { Dispatcher } from '../runs/queue/dispatcher';
import type { Waiters } from '../runs/store/waiters';
import type { Core } from './runner-role';

interface Parts extends Core {
  answers: Answers;
  ending: Ending;
  waiters: Waiters;
  wishes: Wishes;
  dispatcher: Dispatcher;
  fence: Fence;
  backtests: Backtests;
}

/** The part of the runner that workers talk to. Gives its RPCs. */
export async function serveWorkers(context: ServiceContext, parts: Parts) {
  const { closers, env, settings } = context;
  const { limits } = settings;
  const tracing = await startTracing('worker', { ...env, OTEL_SERVICE_NAME: undefined });
  const workerSpans = closers.add(tracing).spans;

  const upkeep = closers.add(
    new Upkeep(context, { ...parts, onRequeued: () => parts.dispatcher.wake() }),
  );
  const routing = closers.add(new Routing(context, { ...parts, onRouted: () => upkeep.wake() }));
  return [
    workerHandlers(context, { ...parts, routing, settlement: new Settlement(parts) }),
    codeRunHandlers(new Adoption(limits, parts), new Reports({ ...parts, workerSpans }), limits),
    helperHandlers(parts, limits),
  ];
}
