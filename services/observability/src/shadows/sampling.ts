import { execute } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

/** A shadow takes every run of a burst this large, and after that this many a second. */
const BURST = 1000;
const RUNS_A_SECOND = 40;

/** With this many runs that wait, would change or are undecided, a shadow takes no more. */
const MOST_KEPT = 100_000;

/** The events of a durable run's steps may come a little after that of its end. */
const DURABLE_DELAY_SECONDS = 1;

interface Ended {
  organizationId: string;
  run: { id: string; pipelineId: string | null; kind?: string };
  shadowedBy?: number;
}

/** Queues runs that have just ended for their pipelines' candidates. Under load, it takes a random sample. */
export async function queueForShadows(sql: EntityManager, ended: Ended[]): Promise<void> {
  const shadows = new Map<string, Ended[]>();
  for (const each of ended) {
    if (!each.shadowedBy) continue;
    const key = `${each.run.pipelineId}/${each.shadowedBy}`;
    const runs = shadows.get(key) ?? [];
    shadows.set(key, runs);
    runs.push(each);
  }
  // In the key's order, so that two replicas cannot deadlock.
  for (const key of [...shadows.keys()].toSorted()) await queue(sql, shadows.get(key) ?? []);
}

async function queue(sql: EntityManager, runs: Ended[]): Promise<void> {
  const [first] = runs;
  if (!first) return;
  const shadow = [first.run.pipelineId, first.shadowedBy, first.organizationId];
  const [{ room } = { room: 0 }] = await execute<{ room: number }>(sql, {
    text: `insert into shadows as s (pipeline_id, number, organization_id, tokens, seen_at)
           values ($1, $2, $3, ${BURST}, clock_timestamp())
           on conflict (pipeline_id, number) do update
             set tokens = least(${BURST}, s.tokens + ${RUNS_A_SECOND} * greatest(0, extract(epoch from clock_timestamp() - s.seen_at))),
                 seen_at = clock_timestamp()
           returning least(floor(tokens), ${MOST_KEPT} - (seen - skipped - unchanged))::int as room`,
    values: shadow,
  });

  const taken = sampleOf(runs, room);
  await execute(sql, {
    text: `with counted as (
             update shadows set seen = seen + $4, skipped = skipped + $4 - cardinality($5::uuid[]), tokens = tokens - cardinality($5::uuid[])
             where (pipeline_id, number) = ($1, $2)
           )
           insert into shadow_runs (run_id, pipeline_id, number, organization_id, due_at)
           select id, $1, $2, $3, now() + make_interval(secs => $6) from unnest($5::uuid[]) as id
           on conflict do nothing`,
    values: [
      ...shadow,
      runs.length,
      taken.map(({ run }) => run.id),
      taken.some(({ run }) => run.kind === 'DURABLE') ? DURABLE_DELAY_SECONDS : 0,
    ],
  });
}

/** Each item is as likely to be taken as any other. */
function sampleOf<T>(items: T[], size: number): T[] {
  let wanted = size;
  return items.filter(
    (_, index) => Math.random() * (items.length - index) < wanted && wanted-- > 0,
  );
}
