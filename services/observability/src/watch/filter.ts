import { invalidField, LIFECYCLE_EVENTS, RunKind, type Event } from '@penstock/api';
import { unknownName } from '@penstock/validation';
import { validate as isUuid } from 'uuid';

interface Filter {
  types: string[];
  pipelineId: string | undefined;
  runId: string;
  seesRequests: boolean;
}

/** Test runs and the audit log's events never match. */
export function compileFilter(filter: Filter) {
  const { types, pipelineId, runId, seesRequests } = filter;
  if (runId && !isUuid(runId)) throw invalidField('runId', "A run's id is a UUID.");
  const wanted = new Set<string>(
    types.length === 0 ? LIFECYCLE_EVENTS : types.flatMap(typesMatching),
  );
  const matches = ({ type, detail }: Event) => {
    if (!wanted.has(type)) return false;
    if (!detail.value || !('pipelineId' in detail.value)) return false;
    if (detail.case === 'requestChanged' && !seesRequests) return false;
    if (detail.case === 'runChanged' && detail.value.kind === RunKind.TEST) return false;
    const isOfRun = !runId || detail.value.runId === runId.toLowerCase();
    return isOfRun && (!pipelineId || detail.value.pipelineId === pipelineId);
  };
  return { types: wanted, matches };
}

/** A misspelt type is refused, since its watch would stay silent for ever. */
function typesMatching(pattern: string, index: number): string[] {
  const matching = LIFECYCLE_EVENTS.filter((type) =>
    pattern.endsWith('*') ? type.startsWith(pattern.slice(0, -1)) : type === pattern,
  );
  if (matching.length > 0) return matching;
  throw invalidField(`types[${index}]`, unknownName('event type', pattern, LIFECYCLE_EVENTS));
}
