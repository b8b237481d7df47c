import {
  BulkActionService,
  fields,
  invalidField,
  notFound,
  timestampOf,
  type ListRunsRequest,
} from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import { checked, memberService, requirePermission, soleStarterFor } from '@penstock/service-kit';
import { oneOf } from '@penstock/validation';
import { validate as isUuid } from 'uuid';
import { z } from 'zod';
import { MOST_RUNS_AT_ONCE, type BulkActions } from '../features/control/bulk-actions';
import type { StoredBulkAction } from '../features/control/bulk-store';
import { matchingLiveRuns, type MatchingDependencies } from '../features/control/matching';
import type { RunReader } from '../runs/store/reader';

const AUDITED_IDS = 100;

const startRule = z.object({
  action: oneOf('action', ['cancel', 'kill', 'pause', 'resume']),
  runIds: z.array(z.string().toLowerCase()).max(MOST_RUNS_AT_ONCE),
  dryRun: z.boolean(),
  idempotencyKey: fields.line(200),
});

interface BulkActionsApiDependencies extends MatchingDependencies {
  clock: () => number;
  reader: RunReader;
  bulkActions: BulkActions;
}

export function bulkActionHandlers(deps: BulkActionsApiDependencies) {
  const { clock, reader, bulkActions } = deps;
  const answer = (action: StoredBulkAction) => ({
    bulkAction: { ...action, createdAt: timestampOf(action.createdAt) },
  });

  return memberService(BulkActionService, {
    async startBulkAction({ filter, ...request }, call) {
      const { runIds: given, ...asked } = checked(startRule, request);
      if (given.length > 0 === (filter !== undefined)) {
        throw invalidField('runIds', 'Give either runIds or a filter.');
      }
      if (asked.action === 'kill') requirePermission(call, 'run:kill');
      if (filter) requirePermission(call, 'run:read');
      for (const id of given) {
        if (!isUuid(id)) throw notFound('durable run', id);
        if (soleStarterFor(call)) await reader.getFor(call, id);
      }
      // A run's id has whole milliseconds, and one that was accepted in this one counts.
      const chosenAt = new Date(clock() + 1);
      const runIds = filter ? await matchingLiveRuns(deps, call, filter) : given;
      const choice: JsonObject = filter
        ? auditedFilter(filter)
        : { runIds: given.slice(0, AUDITED_IDS) };
      return answer(await bulkActions.start(call, { ...asked, runIds, choice, chosenAt }));
    },

    async getBulkAction({ id }, call) {
      if (!isUuid(id)) throw notFound('bulk action', id);
      return answer(await bulkActions.get(call, id));
    },
  });
}

/** The audit log outlives an erasure, so it gets only the names of the filters that may name a person. */
function auditedFilter({ pipeline, statuses, ...rest }: ListRunsRequest) {
  const isSet = (value: unknown) =>
    typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : value;
  const others = Object.entries(rest).flatMap(([name, value]) =>
    isSet(value) && !name.startsWith('$') ? name : [],
  );
  return { pipeline: pipeline || null, statuses, otherFilters: others };
}
