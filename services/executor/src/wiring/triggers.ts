import type { ServiceContext } from '@penstock/service-kit';
import { followChatStarts } from '../features/chat/starts';
import { followChatTurns } from '../features/chat/turns';
import { GitHubPolling } from '../features/github/polling';
import { PullRequests } from '../features/github/pull-requests';
import { registerSubjects } from '../features/subjects/store';
import { publisher } from '../triggers/events/publish';
import { followLifecycleTriggers } from '../triggers/lifecycle/lifecycle-triggers';
import type { ScheduleCatalog } from '../triggers/schedules/catalog';
import { Ticker } from '../triggers/schedules/ticker';
import { Starter } from '../triggers/start/starter';
import { WebhookReceiver } from '../triggers/webhooks/receiver';
import type { Base } from './base';
import type { RunServices } from './runs';

export type Triggers = ReturnType<typeof wireTriggers>;

/** Everything that starts runs. */
export function wireTriggers(
  context: ServiceContext,
  { database, directory, bus, catalog, sender }: Base,
  {
    runStore,
    reader,
    restate,
    provenance,
    backlog,
    admission,
    intake,
    people,
    history,
  }: RunServices,
  schedules: ScheduleCatalog,
) {
  const { closers, settings } = context;
  const queue = { database, runStore, catalog, backlog, admission };
  const starter = new Starter(settings.limits, {
    ...queue,
    reader,
    restate,
    provenance,
    registerSubjects,
  });
  const pullRequests = new PullRequests({ runStore, catalog, intake });

  const ticker = closers.add(new Ticker(context, { ...queue, schedules }));
  directory.onChange(() => ticker.nudge());
  closers.add(
    followLifecycleTriggers(context, {
      bus,
      database,
      directory,
      catalog,
      intake,
      reader,
      history,
    }),
  );
  closers.add(followChatStarts(context, { bus, database, catalog, starter, people }));
  closers.add(followChatTurns(context, { bus, database, catalog, runStore, admission, people }));
  closers.add(new GitHubPolling(context, { database, runStore, catalog, sender, pullRequests }));
  return {
    starter,
    publish: publisher({ catalog, backlog, admission, intake }),
    webhooks: new WebhookReceiver(context, {
      directory,
      catalog,
      backlog,
      admission,
      intake,
      pullRequests,
    }),
  };
}
