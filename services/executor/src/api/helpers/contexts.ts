import { failedPrecondition, fields, invalidField, type BindContextRequest } from '@penstock/api';
import { entitySchema } from '@penstock/graph';
import { checked, parsePayload, type MemberCall } from '@penstock/service-kit';
import { closedObject, numberAsText, type Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Contexts } from '../../features/people/contexts';
import type { People } from '../../features/people/people';
import type { EffectStore } from '../../runs/store/effect-store';
import type { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';
import { origins } from './origins';

const name = z.preprocess(numberAsText, fields.line(100).min(1));

const bindingRule = closedObject({
  chat: name.optional(),
  thread: name.optional(),
  bot: name.optional(),
  context: name,
  entity: entitySchema.optional(),
});

interface ContextsHelperDependencies {
  reader: RunReader;
  effects: EffectStore;
  people: People;
  contexts: Contexts;
}

export function contextHelpers(
  { reader, effects, people, contexts }: ContextsHelperDependencies,
  limits: Limits,
) {
  const { originOf } = origins(reader);
  return {
    async bindContext({ origin, optionsJson, remove }: BindContextRequest, call: MemberCall) {
      const { run, key } = await originOf(call, origin);
      const { organizationId, spec } = run;
      if (spec.isDry) throw failedPrecondition('A dry run cannot bind a context.');
      // A step that is retried must not undo what has been bound since.
      if (key && (await effects.recall(spec.effects.lineage, key))) return {};

      const given = checked(
        bindingRule,
        parsePayload(optionsJson || '{}', { field: 'options', limits }),
      );
      // A context whose file has gone can still be unbound.
      const found = remove ? {} : await contexts.resolve(run, { reach: [given] });
      if ('fault' in found) throw invalidField('context', String(found.fault));
      const binding = { ...(given.chat === undefined && chatOf(run)), ...given };
      await people.notifier(call.trace, (post, options) =>
        post.bindOnBehalf({ organizationId, binding, remove }, options),
      );
      if (key) await effects.keep(spec.effects.lineage, [[key, true]]);
      return {};
    },
  };
}

function chatOf({ spec }: Run) {
  const { invocation: surface, thread } = spec.surfaces ?? {};
  if (surface?.kind === 'telegram') return { chat: surface.chatId, thread: thread?.id };
  if (surface?.kind === 'slack') return { chat: surface.channel, thread: thread?.id };
  throw invalidField('chat', 'This is missing, and the run has no chat of its own.');
}
