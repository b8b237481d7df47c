import { ForwardMigration } from '@penstock/service-kit';

// JSON is kept as text, since jsonb would refuse \u0000 and reorder members.
export class AddDurableRuns extends ForwardMigration {
  readonly name = 'AddDurableRuns1798704000000';
  readonly sql = `
    -- A durable run: its place in the queue, its stored input, and its dead letter.
    create table runs (
      id uuid primary key,
      position bigint generated always as identity,
      organization_id uuid not null,
      pipeline_id uuid not null,
      -- What started it. The same cause starts a pipeline once.
      cause text,
      parent_id uuid,
      -- The first run that it repeats, or that its ancestors do. Their effects are kept under this.
      lineage uuid not null,
      lane uuid,
      -- Null once the run has ended.
      stage text,
      -- Until when a dispatcher has it, in the stage 'handing'.
      lease_until timestamptz,
      invocation_id text,
      wish text,
      wish_due_at timestamptz,
      status text not null,
      revision integer not null,
      last_failure text,
      error_class text,
      dead_letter text,
      started_at timestamptz,
      finished_at timestamptz,
      facts text compression lz4 not null,
      input text compression lz4 not null,
      outcome text compression lz4
    ) with (autovacuum_vacuum_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.02);
    create unique index on runs (organization_id, cause, pipeline_id) where cause is not null;
    create index on runs (stage, organization_id, position) where stage is not null;
    create index on runs (lane, stage, position) where lane is not null and stage is not null;
    create index on runs (parent_id) where parent_id is not null and stage is not null;
    create index on runs (wish_due_at) where wish_due_at is not null;
    create index on runs (organization_id, id) where dead_letter = 'OPEN';
    create index on runs (organization_id, finished_at) where stage is null;

    -- The live runs of one pipeline with one concurrency key. Its row is their lock.
    create table lanes (
      id uuid primary key,
      pipeline_id uuid not null,
      slots integer not null,
      set_at timestamptz not null
    );

    -- How many runs have followed from one run, through events and children.
    create table chains (
      root_id uuid primary key,
      runs integer not null,
      grown_at timestamptz not null
    );

    create table events (
      organization_id uuid not null,
      id text not null,
      type text not null,
      payload text compression lz4 not null,
      received_at timestamptz not null,
      primary key (organization_id, id)
    );
    create index on events (organization_id, received_at);

    -- What runs have done that Restate's journal cannot give to the run that needs it.
    create table effects (
      lineage uuid not null,
      key uuid not null,
      result text compression lz4 not null,
      kept_at timestamptz not null default now(),
      primary key (lineage, key)
    );

    create table subjects (
      organization_id uuid not null,
      type text not null,
      id text not null,
      primary key (organization_id, type, id)
    );

    create table subject_keys (
      organization_id uuid not null,
      type text not null,
      id text not null,
      name text not null,
      value text not null,
      primary key (organization_id, type, id, name)
    );
    create index on subject_keys (organization_id, type, name, value);

    create table status_entries (
      organization_id uuid not null,
      type text not null,
      id text not null,
      position bigint generated always as identity,
      -- The key of the effect that wrote it, if that could happen twice.
      effect uuid,
      entry text not null,
      run_id uuid,
      written_at timestamptz not null,
      primary key (organization_id, type, id, position)
    );
    create unique index on status_entries (effect) where effect is not null;

    create table schedule_fires (
      schedule_id uuid primary key,
      organization_id uuid not null,
      due_at timestamptz not null,
      run_id uuid not null,
      late boolean not null
    );
    create index on schedule_fires (organization_id);

    create table deleted_pipelines (
      pipeline_id uuid primary key,
      organization_id uuid not null,
      deleted_at timestamptz not null default now()
    )`;
}
