import { fromBinary } from '@bufbuild/protobuf';
import {
  AGENT_PIPELINE,
  CHAT_HEARD_EVENT,
  EventSchema,
  plainRefs,
  surfaceDocument,
  surfaceLabel,
  type ChatInput,
} from '@penstock/api';
import { parseJson } from '@penstock/json';
import {
  consumeEvents,
  derivedId,
  followEach,
  type Bus,
  type Database,
  type Delivery,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Admission, Draft } from '../../runs/admission/admission';
import { agentsOf } from '../../runs/children/child-specs';
import type { RunStore } from '../../runs/store/run-store';
import { isRefusal, type Catalog } from '../../shared/catalog/catalog';
import type { People } from '../people/people';

interface ChatTurnsDependencies {
  bus: Bus;
  database: Database;
  catalog: Catalog;
  runStore: RunStore;
  admission: Admission;
  people: People;
}

/** Has the chat's agent answer what is said to it. The notifier has checked who speaks. */
export function followChatTurns(context: ServiceContext, deps: ChatTurnsDependencies) {
  const handle = followEach(context, (delivery: Delivery) => startTurn(deps, delivery));
  return consumeEvents(context, deps.bus, {
    name: 'chat-turns',
    only: { type: CHAT_HEARD_EVENT },
    isReady: () => deps.database.isOpen,
    async handle(batch) {
      for (const delivery of batch) await handle([delivery]);
    },
  });
}

async function startTurn(deps: ChatTurnsDependencies, { payload, trace }: Delivery): Promise<void> {
  const { catalog, runStore, admission, people } = deps;
  const { id: eventId, organizationId, detail } = fromBinary(EventSchema, payload);
  if (detail.case !== 'chatHeard' || !detail.value.surface) return;
  const { actor, name, permissions, text, quoted } = detail.value;
  const surface = surfaceDocument(detail.value.surface);
  const { id: threadId = '', messageId = '' } = detail.value.thread ?? {};

  let pipeline;
  try {
    pipeline = await agentsOf(catalog, organizationId);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const message = { text: `No agent can answer. ${error.message}`, parseMode: 'plain', surface };
    await people.notify({ organizationId, key: eventId, trace }, message);
    return;
  }

  const id = admission.newId();
  const reach = plainRefs(detail.value.reach);
  const entities = reach.flatMap(({ context, entity }) => (entity ? `${context}/${entity}` : []));
  const place = JSON.stringify([surfaceLabel(surface), threadId, entities.toSorted()]);
  const conversation = `chat/${derivedId(organizationId, place)}`;
  const caller = {
    runId: id,
    scenario: AGENT_PIPELINE,
    definitionHash: pipeline.code.definitionHash,
  };
  const input: ChatInput = {
    text,
    quoted,
    speaker: { name, permissions },
    reach,
    conversation,
    caller,
  };
  const draft: Draft = {
    id,
    organizationId,
    organizationName: (await catalog.environment({ organizationId, trace })).organizationName,
    pipeline,
    // Restate gives one conversation one turn at a time.
    code: { kind: 'object', handler: 'chat', key: conversation },
    input: parseJson(JSON.stringify(input)),
    cause: `chat/${eventId}`,
    subject: null,
    correlationId: null,
    startedBy: actor,
    surfaces: { invocation: surface, thread: { id: threadId, messageId, reach }, cardOf: null },
    trace,
    unattended: false,
  };
  await runStore.write((transaction) => admission.admit(transaction, [draft]));
}
