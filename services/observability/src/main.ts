import {
  Bus,
  consumeEvents,
  Database,
  Directory,
  type ServiceDefinition,
} from '@penstock/service-kit';
import { auditHandlers } from './audit/handlers';
import { consoleRoutes } from './console/routes';
import { Measures } from './measures/store';
import { metricsHandlers } from './metrics/handlers';
import { ingestHandlers } from './projection/handlers';
import { Intake } from './projection/intake';
import { Projection } from './projection/projection';
import { startRetention } from './retention/retention';
import { runHandlers } from './runs/handlers';
import { schema } from './schema/schema';
import { watchHandlers } from './watch/handlers';

/** What happened: a projection of the other services' events. */
export const observability: ServiceDefinition = {
  name: 'observability',
  schema,
  start(context) {
    const { closers } = context;
    const directory = closers.add(new Directory(context));
    const database = closers.add(new Database(context, schema));
    const bus = closers.add(new Bus(context));
    const retention = closers.add(startRetention(context, database, directory));
    const projection = new Projection(database, () => retention.wake());
    const measures = closers.add(new Measures(context, database));
    const intake = closers.add(new Intake(context, database, projection));
    closers.add(
      consumeEvents(context, bus, {
        name: 'history',
        isReady: () => database.isOpen,
        handle: (batch) => intake.take(batch),
      }),
    );

    return {
      rpcs: [
        runHandlers(database, directory),
        metricsHandlers(context, database, directory),
        watchHandlers(context, { bus, database, directory }),
        auditHandlers(database),
        ingestHandlers(context, database, projection, measures),
      ],
      routes: consoleRoutes(context),
      resolveToken: directory.tokenResolver(),
      readiness: { Postgres: () => database.answers(), 'the registry': () => directory.isFresh() },
    };
  },
};
