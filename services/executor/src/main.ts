import {
  Bus,
  connectTo,
  Database,
  Directory,
  Outbox,
  readConfig,
  setting,
  type HttpRoute,
  type ServiceDefinition,
} from '@penstock/service-kit';
import { ABSENT_GATE, gateHandlers, gateRoute } from './api/gate';
import { openApiRoute } from './api/openapi';
import { gateCalls } from './gate/calls';
import { Gate, type GateAnswer } from './gate/gate';
import { InlineRuns } from './gate/inline-runs';
import { handOverLargeEvent } from './gate/record';
import { Offloading } from './gate/threads/offloading';
import { schema } from './schema/schema';
import { Catalog } from './shared/catalog/catalog';
import { RequestSender } from './shared/egress/sender';
import { Throttles, type ExecuteThrottling } from './shared/egress/throttles';
import { Quotas } from './shared/quotas/quotas';
import { startRunnerRole } from './wiring/runner-role';

/**
 * Starts runs. In a cluster it is deployed twice, so that nothing slow shares the gate's event
 * loop: the role `gate` serves gates, and `runner` everything else.
 */
export const executor: ServiceDefinition = {
  name: 'executor',
  schema,
  async start(context) {
    const { closers, metrics, settings } = context;
    const config = readConfig(context.env, {
      PENSTOCK_EXECUTOR_ROLE: setting.choice(['gate', 'runner', 'both']),
      PENSTOCK_REGISTRY_URL: setting.url('http', 'https'),
      PENSTOCK_OBSERVABILITY_URL: setting.url('http', 'https'),
    });
    const registry = connectTo('registry', config.PENSTOCK_REGISTRY_URL, context);
    const observability = connectTo('observability', config.PENSTOCK_OBSERVABILITY_URL, context);

    const directory = closers.add(new Directory(context));
    const database = closers.add(new Database(context, schema));
    const bus = closers.add(new Bus(context));
    const role = config.PENSTOCK_EXECUTOR_ROLE;
    const shrink = handOverLargeEvent(context, observability);
    // What waits in the outbox can be many megabytes long, so only a runner relays it.
    const relays = role === 'gate' ? 'none' : 'all';
    const outbox = closers.add(new Outbox(context, { database, bus, shrink, relays }));
    const catalog = new Catalog(directory);
    const executeThrottling: ExecuteThrottling = (statement) => database.execute(statement);
    const throttles = new Throttles(executeThrottling, context.clock);
    const sender = closers.add(new RequestSender(context, catalog, throttles));
    const quotas = closers.add(new Quotas(context, database));
    const inlineRuns = new InlineRuns(context, { catalog, sender, quotas, outbox });
    const onVerdict = (verdict: GateAnswer['verdict']) => metrics.verdicts.inc({ verdict });
    const gate = new Gate({ catalog, runs: inlineRuns, onVerdict });
    const offloading = closers.add(
      new Offloading(context, gateCalls(gate, settings.limits), {
        catalog,
        quotas,
        executeThrottling,
        outbox,
        onVerdict,
      }),
    );

    const gateRole = { rpcs: [gateHandlers(offloading)], routes: [gateRoute(offloading)] };
    const runnerRole = async () => {
      const base = {
        registry,
        observability,
        directory,
        database,
        bus,
        outbox,
        catalog,
        sender,
        quotas,
        inlineRuns,
        gate,
      };
      const { rpcs, routes, gitRoutes } = await startRunnerRole(context, base);
      const described = [...gateRole.routes, ...routes].filter((route) => 'operationId' in route);
      return { rpcs, routes: [...routes, ...gitRoutes, openApiRoute(described)] };
    };
    const roles = [
      role === 'runner' ? { rpcs: [], routes: [ABSENT_GATE] } : gateRole,
      ...(role === 'gate' ? [] : [await runnerRole()]),
    ];

    return {
      rpcs: roles.flatMap(({ rpcs }) => rpcs),
      routes: roles.flatMap(({ routes }): HttpRoute[] => routes),
      resolveToken: directory.tokenResolver(),
      readiness: {
        'the registry': () => directory.isFresh(),
        // A gate can do without, but a runner has nowhere to put an event.
        'its schema': () => role === 'gate' || database.isOpen,
        // Either can take a run's record.
        'NATS or Postgres': () => bus.session !== undefined || database.answers(),
      },
    };
  },
};
