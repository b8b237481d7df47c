import { CREATE_JOBS_TABLE, ForwardMigration } from '@penstock/service-kit';

export class CreateHitl extends ForwardMigration {
  readonly name = 'CreateHitl1798765200000';
  readonly sql = `
    ${CREATE_JOBS_TABLE};

    create table requests (
      id uuid primary key,
      organization_id uuid not null,
      key text collate "C",
      run_id uuid,
      status text not null,
      -- Its next reminder, escalation or expiry.
      due_at timestamptz,
      closed_at timestamptz,
      -- A penstock.hitl.v1.Request.
      request bytea compression lz4 not null,
      -- What users do not see of it.
      inside json not null,
      unique (organization_id, key)
    );
    create index on requests (organization_id, id);
    create index on requests (organization_id, status, id);
    create index on requests (run_id) where run_id is not null;
    create index on requests (due_at) where due_at is not null;
    create index on requests (organization_id, closed_at) where closed_at is not null;

    -- A request that a run was opening as it ended finds it here.
    create table ended_runs (
      id uuid primary key,
      succeeded boolean not null,
      ended_at timestamptz not null
    );
    create index on ended_runs (ended_at)`;
}
