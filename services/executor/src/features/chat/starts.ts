import { create, fromBinary } from '@bufbuild/protobuf';
import { Code } from '@connectrpc/connect';
import {
  ApiError,
  EventSchema,
  START_ASKED_EVENT,
  StartRunRequestSchema,
  surfaceDocument,
} from '@penstock/api';
import {
  consumeEvents,
  followEach,
  type Bus,
  type Database,
  type Delivery,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Catalog } from '../../shared/catalog/catalog';
import type { Starter } from '../../triggers/start/starter';
import type { People } from '../people/people';

interface ChatStartsDependencies {
  bus: Bus;
  database: Database;
  catalog: Catalog;
  starter: Starter;
  people: People;
}

/** Starts the runs that members ask for in chats. The notifier has checked that they may. */
export function followChatStarts(context: ServiceContext, deps: ChatStartsDependencies) {
  return consumeEvents(context, deps.bus, {
    name: 'chat-starts',
    only: { type: START_ASKED_EVENT },
    isReady: () => deps.database.isOpen,
    handle: followEach(context, (delivery: Delivery) => start(deps, delivery)),
  });
}

async function start(
  { catalog, starter, people }: ChatStartsDependencies,
  { payload, trace }: Delivery,
) {
  const { id, organizationId, detail } = fromBinary(EventSchema, payload);
  if (detail.case !== 'startAsked' || !detail.value.surface) return;
  const { pipeline, inputJson, actor } = detail.value;
  const surface = surfaceDocument(detail.value.surface);
  const { organizationName } = await catalog.environment({ organizationId, trace });
  const call = { caller: { organizationId, organizationName, actor }, trace };
  const request = create(StartRunRequestSchema, { pipeline, inputJson, idempotencyKey: id });
  try {
    await starter.start(call, request, { chat: surface });
  } catch (error) {
    if (!(error instanceof ApiError) || error.code === Code.Unavailable) throw error;
    const text = `${pipeline} was not started. ${error.message}`;
    await people.notify({ organizationId, key: id, trace }, { text, parseMode: 'plain', surface });
  }
}
