import { create, fromJsonString, toJsonString } from '@bufbuild/protobuf';
import {
  EventSchema,
  formFields,
  MAIN_HANDLER,
  memberActor,
  permissionDenied,
  requestSpecOf,
  START_ASKED_EVENT,
  StartAskedSchema,
  timestampOf,
  type CodeDefinition,
  type DeskService,
  type Person,
  type Pipeline,
  type RequestChanged,
  type RequestOutcome,
  type StartAsked,
} from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import { parseOwnJson, printJson } from '@penstock/json';
import {
  derivedId,
  parsePayload,
  type Database,
  type Directory,
  type Outbox,
  type Peer,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import type { Channel } from '../channels/store';

const FORM_EXPIRY_MS = 86_400_000;
const LARGEST_INPUT_BYTES = 64 * 1024;

interface ChatStartsDependencies {
  database: Database;
  directory: Directory;
  outbox: Outbox;
  hitl: Peer<typeof DeskService>;
}

interface Asked {
  channel: Channel;
  userId: string;
  person: Person;
  chat: SurfaceDocument;
  key: string;
  pipeline: string;
  input: string;
  trace: Trace;
}

/** Starts pipelines from chat. Only the executor starts runs, so it is told by an event. */
export class ChatStarts {
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: ChatStartsDependencies,
  ) {}

  async ask(asked: Asked): Promise<void> {
    const { channel, person, chat, key, input, trace } = asked;
    const { organizationId } = channel;
    if (!person.permissions.includes('run:execute')) {
      throw permissionDenied('Starting a run needs the permission run:execute.');
    }
    const actor = memberActor(person.member?.email ?? '');
    const { pipeline } = await this.deps.directory.ask(trace, (registry, options) =>
      registry.resolvePipeline(
        { organizationId, pipeline: asked.pipeline, withDefinition: true },
        options,
      ),
    );
    // A deep link may give the id, which would tell a person nothing in a refusal.
    const name = pipeline?.key ?? asked.pipeline;
    const start = create(StartAskedSchema, {
      pipeline: name,
      actor,
      surface: chat,
      inputJson: input,
    });
    const form = formOf(pipeline);
    if (input || !form) {
      const limits = { ...this.context.settings.limits, maxPayloadBytes: LARGEST_INPUT_BYTES };
      if (input) parsePayload(input, { field: 'input', limits });
      return this.announce(organizationId, derivedId(channel.id, key), start, trace);
    }

    // In a private chat, the form also has a link to its page.
    const own = chat.kind === 'slack' ? { ...chat, channel: asked.userId } : undefined;
    const spec = requestSpecOf('input', {
      ...form,
      assignees: [person.member?.email],
      surfaces: [own ?? chat],
      expiresInMs: FORM_EXPIRY_MS,
    });
    const request = { organizationId, spec, key: `chat/${channel.id}/${key}`, openedBy: actor };
    const { id } = await this.deps.hitl(trace, (desk, options) =>
      desk.openOnBehalf({ ...request, surfacesOnly: true }, options),
    );
    await this.deps.database.query(
      'insert into chat_starts values ($1, $2) on conflict do nothing',
      [id, toJsonString(StartAskedSchema, start)],
    );
  }

  /** Starts the run if the request that has closed was a start's form, and was filled in. */
  async handleOutcome(
    organizationId: string,
    { requestId, outcomeJson }: RequestChanged,
    trace: Trace,
  ) {
    const { database } = this.deps;
    const its = 'from chat_starts where request_id = $1';
    const [row] = await database.query<{ start: string }>(`select start ${its}`, [requestId]);
    if (!row) return;
    const { data } = parseOwnJson<RequestOutcome>(outcomeJson);
    if (data !== undefined) {
      const start = { ...fromJsonString(StartAskedSchema, row.start), inputJson: printJson(data) };
      await this.announce(organizationId, derivedId(requestId, 'start'), start, trace);
    }
    await database.query(`delete ${its}`, [requestId]);
  }

  /** Events with the same id start only one run. */
  private announce(organizationId: string, id: string, value: StartAsked, trace: Trace) {
    const event = create(EventSchema, {
      id,
      organizationId,
      type: START_ASKED_EVENT,
      occurredAt: timestampOf(new Date(this.context.clock())),
      detail: { case: 'startAsked', value },
    });
    return this.deps.outbox.send([{ event, trace }]);
  }
}

function formOf(pipeline: Pipeline | undefined) {
  if (!pipeline?.code) return undefined;
  const { handlers, title }: CodeDefinition = JSON.parse(pipeline.definitionJson);
  const { form, description } = handlers.find((each) => each.name === MAIN_HANDLER) ?? {};
  if (!form || formFields(JSON.stringify(form)).length === 0) return undefined;
  return {
    title: `Start ${title || pipeline.key}`,
    message: description ?? '',
    inputSchema: form,
  };
}
