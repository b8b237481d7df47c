import {
  AGENT_PIPELINE,
  contextsFor,
  failedPrecondition,
  fields,
  invalidField,
  isNotFound,
  plainRefs,
  type Binding,
  type CodeDefinition,
} from '@penstock/api';
import { checked, type Database, type Directory, type MemberCall } from '@penstock/service-kit';
import { unknownName } from '@penstock/validation';
import { z } from 'zod';
import { reachOf, type Channel } from '../channels/store';
import { bareIds, unmatchable } from './chat-ids';

const MOST_BINDINGS = 100_000;

const bindingRule = z.object({
  chat: fields.line(100).min(1),
  thread: fields.line(100),
  bot: fields.line(100),
  context: fields.line(100).min(1),
  entity: fields.line(200),
});

/** A run's binding has been checked by the executor. This does the same for a caller's. */
export async function requireKnownContext(
  directory: Directory,
  call: MemberCall,
  given: Binding | undefined,
) {
  const agents = await directory.pipeline(call, AGENT_PIPELINE, true).catch((error: unknown) => {
    if (!isNotFound(error)) throw error;
  });
  const { contexts = [] }: Partial<CodeDefinition> = JSON.parse(agents?.definitionJson ?? '{}');
  const { context, entity } = checked(bindingRule, given ?? {});
  const found = contextsFor({ reach: [{ context, entity: entity || undefined }] }, [], contexts);
  if ('fault' in found) throw invalidField('context', found.fault);
}

async function requireKnownBot(database: Database, organizationId: string, bot: string) {
  const { channels } = await database.use((sql) => reachOf(sql, organizationId));
  const names = channels.flatMap(({ name, botId }) => (botId ? [name, botId] : name));
  if (!names.includes(bot)) throw invalidField('bot', unknownName('bot', bot, names));
}

/** Pins a context, in the place of the entity that it had there, or unpins it. */
export async function setBinding(
  database: Database,
  organizationId: string,
  request: { binding?: Binding | undefined; remove: boolean },
) {
  const given = checked(bindingRule, request.binding ?? {});
  const binding = { ...given, ...bareIds(given) };
  const { chat, thread, bot, context, entity } = binding;
  const values = [organizationId, chat, thread, bot, context, entity];
  if (request.remove) {
    await database.query(
      `delete from bindings where organization_id = $1 and chat = $2 and thread = $3
       and $4 in ('', bot) and context = $5 and $6 in ('', entity)`,
      values,
    );
    return binding;
  }

  const fault = unmatchable(binding);
  if (fault) throw invalidField(...fault);
  if (bot) await requireKnownBot(database, organizationId, bot);
  const stored = await database.query(
    `insert into bindings select $1, $2, $3, $4, $5, $6, clock_timestamp()
     where not exists (select from bindings where organization_id = $1 offset ${MOST_BINDINGS})
     on conflict (organization_id, chat, thread, bot, context)
     do update set entity = $6, bound_at = clock_timestamp() returning 1`,
    values,
  );
  if (stored.length > 0) return binding;
  throw failedPrecondition(`An organization has up to ${MOST_BINDINGS} bindings. Unbind some.`);
}

/** The latest entity of each context, in a thread and in its chat. */
export async function boundTo(
  database: Database,
  { organizationId, name, botId }: Channel,
  chat: string,
  thread: string,
) {
  const rows = await database.query<{ thread: string; context: string; entity: string }>(
    `select distinct on (thread, context) thread, context, entity from bindings
     where organization_id = $1 and chat = $2 and thread in ('', $3) and bot in ('', $4, $5)
     order by thread desc, context, bound_at desc limit 200`,
    [organizationId, chat, thread, name, botId],
  );
  return {
    ofThread: plainRefs(rows.filter((row) => row.thread)),
    ofChat: plainRefs(rows.filter((row) => !row.thread)),
  };
}
