import {
  findCallees,
  type Callable,
  type Callee,
  type CallFault,
  type Graph,
} from '@penstock/graph';
import type { Asker } from '../shared/catalog/catalog';

/** The graphs that a run calls inside itself, by the names that its nodes give. */
export type Callees = ReadonlyMap<string, Callee>;

export interface CalleeCatalog {
  /** `graph` is unset for code. */
  callable(
    asker: Asker,
    name: string,
  ): Promise<(Callable & { version: number; graph: Graph | undefined }) | undefined>;
}

/** Finds them all before the run begins, so that no step runs in a gate that could not finish. */
export async function calleesOf(
  catalog: CalleeCatalog,
  asker: Asker,
  caller: { key?: string | undefined; graph: Graph },
): Promise<{ callees: Callees } | { fault: CallFault }> {
  const found = await findCallees({ key: caller.key, graph: caller.graph }, (name) =>
    catalog.callable(asker, name),
  );
  if ('fault' in found) return found;
  const graphs = [...found.callees].flatMap(([name, { key, version, graph }]) =>
    graph ? [[name, { key, version, graph }] as const] : [],
  );
  return { callees: new Map(graphs) };
}
