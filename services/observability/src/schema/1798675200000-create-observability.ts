import { ForwardMigration } from '@penstock/service-kit';

// JSON is kept as text, since jsonb would refuse \u0000 and reorder members.
export class CreateObservability extends ForwardMigration {
  readonly name = 'CreateObservability1798675200000';
  readonly sql = `
    -- An id starts with the run's start time, so a range of ids is a range of time.
    create table runs (
      id uuid primary key,
      organization_id uuid not null,
      pipeline_id uuid,
      kind text not null,
      status text not null,
      subject_type text,
      subject_id text,
      correlation_id text,
      trace_id uuid,
      -- The run without its payloads and steps. Null where the whole document is small.
      summary text compression lz4,
      document text compression lz4 not null
    ) partition by range (id);
    create index on runs (organization_id, id);
    create index on runs (pipeline_id, id);
    create index on runs (organization_id, status, id) where status <> 'SUCCEEDED';
    create index on runs (organization_id, subject_id, id) where subject_id is not null;
    create index on runs (organization_id, correlation_id, id) where correlation_id is not null;
    create index on runs (trace_id);

    create table step_outputs (
      run_id uuid not null,
      position integer not null,
      organization_id uuid not null,
      pipeline_id uuid,
      output text compression lz4 not null,
      primary key (run_id, position)
    );
    create index on step_outputs (organization_id, run_id);
    create index on step_outputs (pipeline_id);

    -- One row for each bin of each hour's histogram of durations.
    create table rollups (
      pipeline_id uuid not null,
      hour timestamptz not null,
      version integer not null,
      -- The node's id as a JSON string, or '' for whole runs.
      node text not null,
      bin smallint not null,
      organization_id uuid not null,
      count bigint not null,
      failed bigint not null,
      total_ms double precision not null,
      primary key (pipeline_id, hour, version, node, bin)
    ) with (fillfactor = 50);
    create index on rollups (organization_id, hour);

    create table audit_entries (
      id uuid primary key,
      organization_id uuid not null,
      actor text not null,
      action text not null,
      target text not null,
      detail text not null,
      trace_id text not null,
      occurred_at timestamptz not null
    );
    create index on audit_entries (organization_id, id);

    -- Hides a deleted pipeline's runs at once, those that are still on their way included.
    create table deleted_pipelines (
      pipeline_id uuid primary key,
      deleted_at timestamptz not null
    );

    create table parked_events (
      id bigint generated always as identity primary key,
      subject text not null,
      payload bytea not null,
      cause text not null,
      parked_at timestamptz not null default now()
    )`;
}
