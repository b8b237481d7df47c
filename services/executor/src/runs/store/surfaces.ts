import type { MessageInitShape } from '@bufbuild/protobuf';
import type { CodeDefinition, RunCardSchema } from '@penstock/api';
import type { ContextRef, SurfaceDocument } from '@penstock/graph';

/** Where a run's messages go. It is fixed when the run is accepted, and stored rows hold it. */
export interface Surfaces {
  invocation?: SurfaceDocument | undefined;
  /** `null` is the status surface by choice. Unset, it is that for want of another. */
  ops?: SurfaceDocument | null | undefined;
  /** The ancestor whose card shows this run, or `null` if no card does. Unset, it has its own. */
  cardOf?: string | null | undefined;
  /** Set for a chat's agent: what it answers on its invocation surface, and what that is about. */
  thread?: { id: string; messageId: string; reach: ContextRef[] } | undefined;
}

interface Surfaced {
  id: string;
  spec: { surfaces?: Surfaces | undefined };
}

/** What a child starts from. */
export function inheritedFrom({ id, spec: { surfaces = {} } }: Surfaced): Surfaces {
  return { cardOf: id, ...withoutUnset(surfaces) };
}

/** `given` is what its starter's chat or its parent has brought. */
export function surfacesFor(
  code: Pick<CodeDefinition, 'chatSurface' | 'opsSurface'> | undefined,
  given: Surfaces = {},
): Surfaces | undefined {
  const invocation = given.invocation ?? code?.chatSurface;
  const ops = [code?.opsSurface, given.ops, invocation].find((each) => each !== undefined);
  // A child that is looked after elsewhere gets a card there.
  const isApart = JSON.stringify(ops) !== JSON.stringify(given.ops);
  const cardOf = isApart && given.cardOf ? undefined : given.cardOf;
  const surfaces = withoutUnset({ invocation, ops, cardOf, thread: given.thread });
  return Object.keys(surfaces).length > 0 ? surfaces : undefined;
}

export function runCardOf(run: Surfaced): MessageInitShape<typeof RunCardSchema> | undefined {
  const { ops, cardOf = run.id } = run.spec.surfaces ?? {};
  if (cardOf === null) return undefined;
  return { runId: cardOf, surface: ops ?? undefined, isLastResort: ops === undefined };
}

function withoutUnset(surfaces: Surfaces): Surfaces {
  return Object.fromEntries(Object.entries(surfaces).filter(([, value]) => value !== undefined));
}
