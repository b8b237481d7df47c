import { entitySchema, reachSchema, type ContextRef } from '@penstock/graph';
import { unknownName } from '@penstock/validation';
import { z } from 'zod';

/** A context's own values lie in this scope and its name, by entity. */
export const CONTEXT_SCOPE = 'context:';

export interface KnownContext {
  name: string;
  /** Null while its file has a fault. It is then taken to be whichever fits. */
  keyed: boolean | null;
}

/** What a turn, or a message's `about`, asks for. */
export interface Reaching {
  reach?: ContextRef[] | undefined;
  entity?: string | undefined;
}

/** An entity alone, one context, a list of them, or both of a turn's options. */
export const aboutSchema = z.union([
  entitySchema.transform((entity): Reaching => ({ entity })),
  reachSchema.transform((reach): Reaching => ({ reach })),
  reachSchema.element.transform((one): Reaching => ({ reach: [one] })),
  z.strictObject({ reach: reachSchema.optional(), entity: entitySchema.optional() }),
]);

/**
 * The contexts that something is given, or why it cannot be. `usual` are those of its scenario, of
 * which a keyed one counts only once it has an entity.
 */
export function contextsFor(
  { reach, entity }: Reaching,
  usual: ContextRef[],
  known: KnownContext[],
): { contexts: ContextRef[] } | { fault: string } {
  const named = reach ?? usual;
  const isKeyed = ({ context }: ContextRef) => known.find(({ name }) => name === context)?.keyed;
  for (const each of named) {
    if (isKeyed(each) === undefined) {
      const names = known.map(({ name }) => name);
      return { fault: unknownName('context', each.context, names) };
    }
    if (each.entity !== undefined && isKeyed(each) === false) {
      return { fault: `The context "${each.context}" is not keyed, and takes no entity.` };
    }
  }

  const lacking = (keyed: boolean | null) =>
    named.filter((each) => isKeyed(each) === keyed && each.entity === undefined);
  const open = entity !== undefined && lacking(true).length === 0 ? lacking(null) : lacking(true);
  if (entity !== undefined && open.length !== 1) {
    const found = open.map(({ context }) => `"${context}"`).join(' and ');
    return {
      fault: `An entity needs one keyed context in reach, and there is ${found || 'none'}.`,
    };
  }
  if (entity === undefined && reach && open[0]) {
    return { fault: `The context "${open[0].context}" is keyed, and needs an entity.` };
  }
  const contexts = named.flatMap((each) => {
    if (!open.includes(each)) return each;
    return entity === undefined ? [] : { ...each, entity };
  });
  return { contexts };
}

/** References as they are stored, with no member that is empty. */
export function plainRefs(refs: ContextRef[]) {
  return refs.map(({ context, entity }) => ({ context, ...(entity && { entity }) }));
}
