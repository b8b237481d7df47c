import { notFound, type StoreMeasureRequest } from '@penstock/api';
import {
  repeat,
  timeOfId,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';

/** The record of a run that is younger than this may still be on its way. */
const LONGEST_LAG_MS = 5 * 60_000;
const MEASURES_AT_ONCE = 200;

/** A record that is older than the `version` column has its version only in its JSON text. */
const VERSION = String.raw`coalesce(version, substring(coalesce(summary, document) from '"version":(\d+)')::int, 0)`;

/** A run's id begins with the time at which it was accepted. */
const IS_LATER = `runs.id > (lpad(to_hex((extract(epoch from m.recorded_at) * 1000)::bigint), 12, '0') || repeat('f', 20))::uuid`;

/**
 * Finds the runs that the measures in `chosen` count for. A subject's measure counts once in each
 * pipeline: for the subject's last run before it or, if there is none, for the first one after.
 */
const ATTRIBUTION = `
  insert into measure_runs
  select m.organization_id, m.id, run.pipeline_id, run.id, run.version, m.name, m.value
  from chosen m, lateral (
    select pipeline_id, id, ${VERSION} as version from runs
    where runs.id = m.run_id and organization_id = m.organization_id and kind <> 'TEST'
    union all
    (select distinct on (pipeline_id) pipeline_id, id, ${VERSION} from runs
     where (organization_id, subject_id, subject_type) = (m.organization_id, m.subject_id, m.subject_type)
       and kind <> 'TEST'
     order by pipeline_id, case when not ${IS_LATER} then runs.id end desc nulls last, runs.id)
  ) as run
  on conflict (organization_id, measure_id, pipeline_id) do update
    set run_id = excluded.run_id, version = excluded.version where measure_runs.run_id <> excluded.run_id`;

/** Stores measures, and ties them to their runs. */
export class Measures {
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly database: Database,
  ) {
    this.loop = repeat({ task: "find measures' runs", log: context.log, pauseMs: 500 }, () =>
      this.attributeAgain(),
    );
  }

  async store({ organizationId, id, name, value, subject, runId }: StoreMeasureRequest) {
    const now = this.context.clock();
    if (runId && Math.abs(now - timeOfId(runId)) > LONGEST_LAG_MS) {
      const found = await this.database.query(
        'select from runs where organization_id = $1 and id = $2',
        [organizationId, runId],
      );
      if (found.length === 0) throw notFound('run', runId);
    }
    await this.database.execute({
      text: `with chosen as (
               insert into measures values ($1, $2, $3, $4, $5, $6, $7, $8, $8::timestamptz + interval '1 second')
               on conflict do nothing returning *
             ) ${ATTRIBUTION}`,
      values: [
        organizationId,
        id,
        name,
        value,
        subject?.type,
        subject?.id,
        runId || null,
        new Date(now),
      ],
    });
    this.loop.nudge();
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  /** A measure can outrun its run's record, so it gets more looks: after one second, ten seconds and ten minutes. */
  private async attributeAgain() {
    if (!this.database.isOpen) return 'later';
    const rows = await this.database.query(
      `with chosen as (
         update measures set due_at = (
           select min(recorded_at + age) from unnest('{10 s, 10 min}'::interval[]) as age where recorded_at + age > $1)
         where (organization_id, id) in (
           select organization_id, id from measures where due_at <= $1
           order by due_at limit ${MEASURES_AT_ONCE} for update skip locked)
         returning *
       ), tied as (${ATTRIBUTION})
       select from chosen`,
      [new Date(this.context.clock())],
    );
    if (rows.length === MEASURES_AT_ONCE) return 'now';
    return rows.length > 0 ? 'later' : 'idle';
  }
}
