import { hash } from 'node:crypto';
import type { NamedValue, RunDocument, Timing } from '@penstock/api';
import { execute, filtering, givenRows, timeOfId } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { binOf, type Bin } from './histogram';

export const HOUR_MS = 3_600_000;

export const startOfHour = (timeMs: number) => Math.floor(timeMs / HOUR_MS) * HOUR_MS;

/** The `node` of the bins that measure whole runs. */
export const WHOLE_RUN = '';

const LONGEST_NODE_ID = 200;

/** Steps of a run that have ended and, under `WHOLE_RUN`, perhaps the run itself. */
export interface Measured {
  organizationId: string;
  run: Pick<RunDocument, 'id' | 'pipelineId' | 'version'>;
  timings: Timing[];
  values: NamedValue[];
}

/** The histograms of one version in one hour, by node and then by bin. */
interface Hour {
  organizationId: string;
  pipelineId: string | null;
  version: number | null;
  hour: Date;
  nodes: Map<string, Map<number, Bin>>;
}

/** Counts what has just been stored, in the same transaction, so that each counts once. */
export async function addToRollups(sql: EntityManager, rows: Measured[]): Promise<void> {
  const bins = [...tally(rows)].flatMap(({ nodes, ...hour }) =>
    [...nodes].flatMap(([nodeId, histogram]) => {
      const node = columnOf(nodeId);
      return [...histogram.values()].map((bin) => ({ ...hour, node, ...bin }));
    }),
  );
  if (bins.length === 0) return;

  const { names, source, values } = givenRows(bins, {
    pipeline_id: ['uuid', (each) => each.pipelineId],
    hour: ['timestamptz', (each) => each.hour],
    version: ['int', (each) => each.version],
    node: ['text', (each) => each.node],
    bin: ['smallint', (each) => each.bin],
    organization_id: ['uuid', (each) => each.organizationId],
    count: ['bigint', (each) => each.count],
    failed: ['bigint', (each) => each.failed],
    rejected: ['bigint', (each) => each.rejected],
    total_ms: ['float8', (each) => each.totalMs],
  });
  // In the key's order, so that two replicas cannot deadlock.
  await execute(sql, {
    text: `insert into rollups as stored (${names})
     select * from ${source} order by pipeline_id, hour, version, node, bin
     on conflict (pipeline_id, hour, version, node, bin) do update
     set count = stored.count + excluded.count,
         failed = stored.failed + excluded.failed,
         rejected = stored.rejected + excluded.rejected,
         total_ms = stored.total_ms + excluded.total_ms`,
    values,
  });
}

function tally(rows: Measured[]): Iterable<Hour> {
  const hours = new Map<string, Hour>();
  for (const { organizationId, run, timings } of rows) {
    const { pipelineId, version } = run;
    const start = startOfHour(timeOfId(run.id));
    const key = `${pipelineId}/${version}/${start}`;
    let hour = hours.get(key);
    if (!hour) {
      hour = { organizationId, pipelineId, version, hour: new Date(start), nodes: new Map() };
      hours.set(key, hour);
    }

    for (const timing of timings) count(hour, timing);
  }
  return hours.values();
}

function count({ nodes }: Hour, { nodeId, durationMs, failed, rejected }: Timing): void {
  const histogram = nodes.get(nodeId) ?? new Map<number, Bin>();
  nodes.set(nodeId, histogram);
  const index = binOf(durationMs);
  const bin = histogram.get(index) ?? { bin: index, count: 0, failed: 0, rejected: 0, totalMs: 0 };
  histogram.set(index, bin);
  bin.count++;
  bin.totalMs += durationMs;
  if (failed) bin.failed++;
  if (rejected) bin.rejected++;
}

/** A node's id is any string, but a key in Postgres is short and holds no NUL. */
function columnOf(nodeId: string): string {
  if (nodeId === WHOLE_RUN) return WHOLE_RUN;
  if (nodeId.length <= LONGEST_NODE_ID) return JSON.stringify(nodeId);
  const digest = hash('sha256', JSON.stringify(nodeId)).slice(0, 16);
  return JSON.stringify(`${nodeId.slice(0, LONGEST_NODE_ID)}…${digest}`);
}

export interface RollupQuery {
  pipelineId: string;
  /** 0 for all. */
  version: number;
  since?: Date | undefined;
  until?: Date | undefined;
}

export interface NodeBin extends Bin {
  version: number;
  nodeId: string;
}

/** The newest version first, and then by node. */
export async function readRollups(
  sql: EntityManager,
  organizationId: string,
  query: RollupQuery,
): Promise<NodeBin[]> {
  const { conditions, values } = hoursOf(organizationId, query);
  const rows: (Bin & { version: number; node: string })[] = await sql.query(
    `select version, node, bin, ${BIN_SUMS} from rollups where ${conditions}
     group by version, node, bin
     order by version desc, node collate "C"`,
    values,
  );
  return rows.map(({ node, ...bin }) => ({
    ...bin,
    nodeId: node === WHOLE_RUN ? WHOLE_RUN : String(JSON.parse(node)),
  }));
}

export const BIN_SUMS = `sum(count)::float8 as count, sum(failed)::float8 as failed,
  sum(rejected)::float8 as rejected, sum(total_ms) as "totalMs"`;

/** Chooses a pipeline's rows in a table that counts by the hour. */
export function hoursOf(
  organizationId: string,
  { pipelineId, version, since, until }: RollupQuery,
) {
  return filtering([
    ['organization_id =', organizationId],
    ['pipeline_id =', pipelineId],
    ['version =', version ? String(version) : undefined],
    ['hour >=', since && new Date(startOfHour(since.getTime())).toISOString()],
    ['hour <', until?.toISOString()],
  ]);
}
