import type { RunStatusName } from '@penstock/api';
import type { Database } from '@penstock/service-kit';
import type { Invoked } from '../../runs/ending/outcome-collector';
import type { RequestedAction } from '../../runs/store/run';
import { fromStoredStage, toStoredStage, type Stage } from '../../runs/store/stages';

const PAGE_RUNS = 500;
const NIL = '00000000-0000-0000-0000-000000000000';

/** The stages in which Restate has a run. */
export const STAGES = ['working', 'suspended'] as const;

const COLUMNS = `
  id, organization_id as "organizationId", invocation_id as "invocationId", position, stage, status,
  revision, wish as "requestedAction", wish_due_at is not null as "isActionPending",
  case when target is null then 'graph' else 'code' end as engine`;

export interface LiveRun extends Invoked {
  position: string;
  stage: Stage;
  status: RunStatusName;
  revision: number;
  requestedAction: RequestedAction | null;
  /** Restate has not been told of the action yet. */
  isActionPending: boolean;
}

export interface LiveSearch {
  stage: Stage;
  startedBefore: Date;
  /** Unset for all. */
  organizationId?: string | undefined;
}

/** The runs of a stage, a page at a time. */
export async function* liveRuns(database: Database, search: LiveSearch): AsyncGenerator<LiveRun[]> {
  const { stage, startedBefore, organizationId } = search;
  let after = [NIL, '0'];
  for (;;) {
    const page = await selectLive(
      database,
      `stage = $1 and (organization_id, position) > ($2, $3) and started_at <= $4
         and ($5::uuid is null or organization_id = $5)
       order by organization_id, position limit ${PAGE_RUNS}`,
      [toStoredStage(stage), ...after, startedBefore, organizationId],
    );
    const last = page.at(-1);
    if (last) yield page;
    if (!last || page.length < PAGE_RUNS) return;
    after = [last.organizationId, last.position];
  }
}

/** The live runs that Restate has, among those with these ids or with these parents. */
export function liveAmong(database: Database, ids: string[], parentIds: string[]) {
  return selectLive(
    database,
    `(id = any($1) or parent_id = any($2)) and stage is not null and invocation_id is not null
     limit ${PAGE_RUNS}`,
    [ids, parentIds],
  );
}

async function selectLive(database: Database, clauses: string, values: unknown[]) {
  const rows = await database.query<Omit<LiveRun, 'stage'> & { stage: string }>(
    `select ${COLUMNS} from runs where ${clauses}`,
    values,
  );
  return rows.map((row): LiveRun => ({ ...row, stage: fromStoredStage(row.stage) }));
}
