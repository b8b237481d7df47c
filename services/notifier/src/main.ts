import { DeskService, IngestService } from '@penstock/api';
import {
  Bus,
  connectTo,
  Database,
  Directory,
  Keyring,
  Outbox,
  peerOf,
  Queue,
  readConfig,
  setting,
  workOn,
  type ServiceContext,
  type ServiceDefinition,
} from '@penstock/service-kit';
import { ChatAgent } from './agent/chat-agent';
import { channelHandlers } from './api/channels';
import { messageHandlers } from './api/messages';
import { ChannelStore, sealedColumns } from './channels/store';
import { Conversation } from './chat/conversation';
import { Polling } from './chat/polling';
import { slackRoute } from './chat/slack';
import { SlackInbox } from './chat/slack-inbox';
import { ChatStarts } from './chat/starts';
import { telegramRoute } from './chat/telegram';
import { Courier } from './deliveries/courier';
import { Post } from './deliveries/post';
import { startRetention } from './deliveries/retention';
import { Alerts } from './following/alerts';
import { Following } from './following/following';
import { RequestCards } from './following/request-cards';
import { RunCards } from './following/run-cards';
import { logUnroutedRequests } from './following/unrouted-requests';
import { Wire } from './providers/wire';
import { schema } from './schema/schema';
import { TelegramAccounts } from './telegram-account/accounts';
import { Connector } from './telegram-account/connector';
import { startLimitChecks } from './telegram-account/limit-checks';
import { AccountLimits } from './telegram-account/limits';
import { SignIns } from './telegram-account/sign-ins';

export { sealedColumns };

/** Messages to people. */
export const notifier: ServiceDefinition = {
  name: 'notifier',
  schema,
  start(context) {
    const { closers } = context;
    const base = connect(context);
    const { directory, database } = base;
    const connector = new Connector(context, base.wire);
    const limits = new AccountLimits(context, database);
    const accounts = closers.add(new TelegramAccounts(context, { database, connector, limits }));
    closers.add(startLimitChecks(context, { ...base, accounts, limits }));
    const signIns = new SignIns(database, base.keyring, connector);
    const courier = closers.add(new Courier(context, { ...base, accounts }));
    const sending = { ...base, limits, post: new Post(context, { ...base, courier }) };
    closers.add(startRetention(context, base));

    const starts = new ChatStarts(context, sending);
    const agent = new ChatAgent(context, base);
    const conversation = new Conversation({ ...sending, starts, agent });
    const chat = { ...sending, conversation };
    const polling = closers.add(new Polling(context, chat));
    const slackInbox = closers.add(new SlackInbox(context, chat));
    const requestCards = new RequestCards(sending);
    closers.add(
      workOn(base.refusedCards, context, 'show refused cards elsewhere', (job) =>
        requestCards.showRefused(job),
      ),
    );
    closers.add(logUnroutedRequests(context, { ...sending, requestCards }));
    const following = closers.add(
      new Following(context, {
        ...sending,
        starts,
        agent,
        requestCards,
        runCards: closers.add(new RunCards(context, sending)),
        alerts: new Alerts(context, sending),
      }),
    );

    const onChange = () => {
      polling.wake();
      following.wake();
    };
    return {
      rpcs: [
        channelHandlers(context, { ...base, signIns, onChange }),
        ...messageHandlers(context, sending),
      ],
      routes: [telegramRoute(chat), slackRoute(context, chat, slackInbox)],
      resolveToken: directory.tokenResolver(),
      readiness: {
        Postgres: () => database.answers(),
        'the registry': () => directory.isFresh(),
        ...base.keyring.readiness,
      },
    };
  },
};

/** The shared dependencies. Each component's own type says which of them it takes. */
function connect(context: ServiceContext) {
  const { closers } = context;
  const config = readConfig(context.env, {
    PENSTOCK_PUBLIC_URL: setting.baseUrl(),
    PENSTOCK_HITL_URL: setting.url('http', 'https'),
    PENSTOCK_OBSERVABILITY_URL: setting.url('http', 'https'),
    PENSTOCK_TRACE_URL: setting.traceUrl().optional(),
  });
  const history = connectTo('observability', config.PENSTOCK_OBSERVABILITY_URL, context);
  const directory = closers.add(new Directory(context));
  const database = closers.add(new Database(context, schema));
  const keyring = closers.add(new Keyring(context, database, sealedColumns));
  const bus = closers.add(new Bus(context));
  return {
    publicUrl: config.PENSTOCK_PUBLIC_URL,
    traceUrl: config.PENSTOCK_TRACE_URL,
    hitl: peerOf(context, DeskService, connectTo('hitl', config.PENSTOCK_HITL_URL, context)),
    history: peerOf(context, IngestService, history),
    directory,
    resolvePeople: directory.peopleResolver(),
    database,
    bus,
    outbox: closers.add(new Outbox(context, { database, bus })),
    refusedCards: new Queue(database, 'refused_cards'),
    keyring,
    channels: new ChannelStore(database, keyring),
    wire: closers.add(new Wire(context, directory, config.PENSTOCK_PUBLIC_URL)),
  };
}
