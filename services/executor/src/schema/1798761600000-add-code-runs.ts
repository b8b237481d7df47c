import { ForwardMigration } from '@penstock/service-kit';

export class AddCodeRuns extends ForwardMigration {
  readonly name = 'AddCodeRuns1798761600000';
  readonly sql = `
    alter table runs
      -- The handler and key of a code run. Null for a graph's.
      add target text,
      -- Set if it is a workflow's own run, of which there is one for each id.
      add workflow_id text,
      add notes text compression lz4;
    drop index runs_organization_id_cause_pipeline_id_idx;
    create unique index on runs (organization_id, cause, pipeline_id, coalesce(target, ''))
      where cause is not null;
    create unique index on runs (pipeline_id, workflow_id) where workflow_id is not null;
    create index on runs (organization_id, invocation_id) where target is not null and stage is not null;
    create index on runs (pipeline_id, position) where stage = 'unserved';
    create index on runs (pipeline_id) where stage is not null and error_class = 'worker_unavailable';

    -- The build that serves an organization's code, or is about to. Its row is the lock on all that.
    create table worker_leases (
      organization_id uuid primary key,
      build text not null default '',
      -- The replica that checks the build, or did.
      checker text,
      is_active boolean not null default false,
      -- When the last turn to serve runs out.
      serving_until timestamptz not null default 'epoch',
      url text,
      -- What the last activation left: the pipelines that it serves, those that Restate is to know
      -- of, and since when each has been gone.
      served_ids uuid[] not null default '{}',
      served_names text[] not null default '{}',
      services text not null default '[]',
      gone json not null default '{}',
      -- The hash of the services that Restate has.
      registered text,
      is_routed boolean not null default false,
      -- Until when a runner has the task of telling Restate.
      routing_until timestamptz not null default 'epoch'
    );

    -- A build that came later has a higher rank.
    create table worker_builds (
      organization_id uuid not null,
      build text not null,
      rank integer not null,
      primary key (organization_id, build)
    );

    create table worker_replicas (
      organization_id uuid not null,
      id text not null,
      build text not null,
      url text not null,
      -- It may be answering Restate, or activating its build.
      is_busy boolean not null,
      has_left boolean not null,
      -- Since when it has renewed without a gap.
      since timestamptz not null,
      seen_at timestamptz not null,
      primary key (organization_id, id)
    );

    create table kv (
      organization_id uuid not null,
      scope text collate "C" not null,
      key text collate "C" not null,
      value text compression lz4 not null,
      expires_at timestamptz,
      primary key (organization_id, scope, key)
    );
    create index on kv (expires_at) where expires_at is not null;

    -- An event, under each resource that it names.
    create table resource_events (
      organization_id uuid not null,
      resource text collate "C" not null,
      position bigint generated always as identity,
      event_id text not null,
      source text not null,
      author text not null,
      resources text[] not null,
      created_at timestamptz not null,
      primary key (organization_id, resource, position)
    );
    create index on resource_events (organization_id, created_at);

    -- A step that waits for such an event.
    create table watches (
      run_id uuid not null,
      step integer not null,
      organization_id uuid not null,
      resource text collate "C" not null,
      authors text[] not null,
      ignored_authors text[] not null,
      -- One has come, and the run is still to be told.
      is_due boolean not null default false,
      primary key (run_id, step)
    );
    create index on watches (organization_id, resource);
    create index on watches (run_id) where is_due`;
}
