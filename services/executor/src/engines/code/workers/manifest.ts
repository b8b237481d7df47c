import { MAIN_HANDLER, unavailable } from '@penstock/api';
import { define, inputJudge } from '@penstock/restate';
import { sendError, type Database, type ServiceContext } from '@penstock/service-kit';
import {
  endpointHandler,
  MANIFEST_PATH,
  readSuspendAfterMs,
  type Handle,
} from '../../../shared/restate/endpoint';
import type { KnownService } from './store';

// Restate takes the names of services from whichever address it is given, so a worker could take
// another organization's. It therefore reads them here, as the registry has accepted them, and only
// then gets the worker's address.

const DEFAULT_RETRY_POLICY = {
  initialInterval: 1000,
  maxInterval: 60_000,
  exponentiationFactor: 2,
  maxAttempts: 70,
};

const MINUTE_MS = 60_000;
/** The outcome of a run must be there for as long as the runners may be away. */
const LEAST_RETENTION_MS = 24 * 60 * MINUTE_MS;

/** Answers Restate's discovery of an organization's pipelines. Any invocation is tried again. */
export function manifestHandler(context: ServiceContext, database: Database): Handle {
  const forcesReplay = readSuspendAfterMs(context.env) === 0;
  const path = new RegExp(`${MANIFEST_PATH}([\\da-f-]{36})/discover$`);
  const answer = async (...[request, response]: Parameters<Handle>) => {
    const [, organizationId] = path.exec(request.url ?? '') ?? [];
    if (!organizationId) throw new RangeError('This is not a discovery request');
    const [row] = await database.query<{ services: string }>(
      'select services from worker_leases where organization_id = $1',
      [organizationId],
    );
    const services: KnownService[] = JSON.parse(row?.services ?? '[]');
    const outlines = services.map((service) => outlineOf(service, forcesReplay));
    const judge = inputJudge({ organizationId, signingKey: '' }, async () => []);
    endpointHandler(context, [...outlines, judge])(request, response);
  };
  return (request, response) => {
    answer(request, response).catch(() => sendError(response, unavailable('A build is changing.')));
  };
}

/** A definition with no code in it. */
function outlineOf({ name, kind, handlers }: KnownService, forcesReplay: boolean) {
  const routes = handlers.map((handler) => ({
    name: handler.name,
    shared: handler.shared,
    options: optionsOf(handler, kind === 'workflow' && !handler.shared, forcesReplay),
    handle: async () => new Uint8Array(),
  }));
  const main = handlers.find((handler) => handler.name === MAIN_HANDLER);
  const workflowRetention = Math.max(LEAST_RETENTION_MS, main?.options.retention ?? 0);
  return define(kind, name, routes, { workflowRetention });
}

function optionsOf(
  { options, private: isPrivate }: KnownService['handlers'][number],
  isWorkflowRun: boolean,
  forcesReplay: boolean,
) {
  const { retention = 0, inactivityTimeout, abortTimeout, enableLazyState } = options;
  return {
    accept: '*/*',
    ingressPrivate: isPrivate,
    enableLazyState,
    // Restate would also kill for a worker that is away. The reconciler kills for failed steps
    // alone.
    retryPolicy: { ...(options.retryPolicy ?? DEFAULT_RETRY_POLICY), onMaxAttempts: 'pause' },
    // A worker suspends a run that only waits. Restate would also cut one off that is in a step,
    // which could then hear of no timeout and no cancellation.
    inactivityTimeout: forcesReplay ? 0 : (inactivityTimeout ?? 9 * MINUTE_MS),
    abortTimeout: abortTimeout ?? (forcesReplay || inactivityTimeout ? 10 : 1) * MINUTE_MS,
    // Of a child, which has no idempotency key, the outcome is kept only with the journal.
    journalRetention: LEAST_RETENTION_MS,
    ...(!isWorkflowRun && { idempotencyRetention: Math.max(LEAST_RETENTION_MS, retention) }),
  };
}
