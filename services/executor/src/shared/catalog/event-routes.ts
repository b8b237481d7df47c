import { DEFAULT_ALIASES } from '@penstock/api';
import type { EmittedEvent } from '@penstock/graph';
import { ownMember, type Json } from '@penstock/json';
import type { Asker, Catalog } from './catalog';
import type { CompiledPipeline } from './compile';

/** An event, with the pipelines that it starts. */
export interface RoutedEvent {
  type: string;
  payload: Json;
  trigger: string;
  pipelines: CompiledPipeline[];
}

/** Finds the pipelines of events that a caller published, or a run emitted. */
export async function routeEvents(
  catalog: Catalog,
  asker: Asker,
  events: EmittedEvent[],
): Promise<RoutedEvent[]> {
  if (events.length === 0) return [];
  const aliases = { ...DEFAULT_ALIASES, ...(await catalog.environment(asker)).eventAliases };
  const routed: RoutedEvent[] = [];
  for (const { eventType: type, payload } of events) {
    const trigger = ownMember(aliases, type) ?? `event.${type}`;
    routed.push({ type, payload, trigger, pipelines: await catalog.pipelinesOn(asker, trigger) });
  }
  return routed;
}
