import {
  Bus,
  Database,
  Directory,
  Outbox,
  readConfig,
  Redactors,
  setting,
  type ServiceDefinition,
} from '@penstock/service-kit';
import { Answering } from './answers/answering';
import { deskHandlers } from './api/desk';
import { requestHandlers } from './api/requests';
import { widgetHandlers } from './api/widgets';
import { Links } from './pages/links';
import { pageRoutes } from './pages/routes';
import { Book } from './requests/book';
import { startDeadlines } from './requests/deadlines';
import { Opening } from './requests/opening';
import { startRepublishing } from './requests/republishing';
import { startRetention } from './requests/retention';
import { Signals } from './requests/run-signals';
import { schema } from './schema/schema';
import { Widgets } from './widgets/widgets';

/** Questions for people. */
export const hitl: ServiceDefinition = {
  name: 'hitl',
  schema,
  start(context) {
    const { closers } = context;
    const config = readConfig(context.env, { PENSTOCK_PUBLIC_URL: setting.baseUrl() });
    const directory = closers.add(new Directory(context));
    const database = closers.add(new Database(context, schema));
    const bus = closers.add(new Bus(context));
    const outbox = closers.add(new Outbox(context, { database, bus }));
    const signals = closers.add(new Signals(context, database));
    const book = new Book(context, { database, outbox, signals });
    closers.add(startDeadlines(context, database, book));
    closers.add(startRepublishing(context, { database, bus, outbox }));
    closers.add(startRetention(context, database, directory));

    const resolvePeople = directory.peopleResolver();
    const answering = new Answering(
      context,
      book,
      resolvePeople,
      config.PENSTOCK_PUBLIC_URL,
      new Redactors(directory),
    );
    const deps = {
      database,
      book,
      resolvePeople,
      opening: new Opening(book, resolvePeople),
      answering,
      widgets: new Widgets(context, { database, book, answering }),
      links: new Links(context, { publicUrl: config.PENSTOCK_PUBLIC_URL, database, resolvePeople }),
    };
    return {
      rpcs: [requestHandlers(context, deps), widgetHandlers(deps), deskHandlers(deps)],
      routes: pageRoutes(deps),
      resolveToken: directory.tokenResolver(),
      readiness: { Postgres: () => database.answers(), 'the registry': () => directory.isFresh() },
    };
  },
};
