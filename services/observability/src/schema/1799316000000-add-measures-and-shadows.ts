import { ForwardMigration } from '@penstock/service-kit';

export class AddMeasuresAndShadows extends ForwardMigration {
  readonly name = 'AddMeasuresAndShadows1799316000000';
  readonly sql = `
    -- Negative for a candidate. It is null where an earlier release has stored the run.
    alter table runs add version integer;

    -- A business number, which is about either a subject or a run.
    create table measures (
      organization_id uuid not null,
      id text not null,
      name text not null,
      value numeric not null,
      subject_type text,
      subject_id text,
      run_id uuid,
      recorded_at timestamptz not null,
      -- When its runs are next to be looked for, since their records may still be on their way.
      due_at timestamptz,
      primary key (organization_id, id)
    );
    create index on measures (organization_id, subject_id) where subject_id is not null;
    create index on measures (organization_id, run_id) where run_id is not null;
    create index on measures (organization_id, recorded_at);
    create index on measures (due_at) where due_at is not null;

    -- The one run of each pipeline that a measure counts for.
    create table measure_runs (
      organization_id uuid not null,
      measure_id text not null,
      pipeline_id uuid not null,
      run_id uuid not null,
      version integer not null,
      name text not null,
      value numeric not null,
      primary key (organization_id, measure_id, pipeline_id),
      foreign key (organization_id, measure_id) references measures on delete cascade
    );
    create index on measure_runs (pipeline_id, run_id);
    create index on measure_runs (organization_id, run_id);

    create table shadows (
      pipeline_id uuid not null,
      number integer not null,
      organization_id uuid not null,
      seen bigint not null default 0,
      skipped bigint not null default 0,
      -- The runs that would not change, which keep no row.
      unchanged integer not null default 0,
      -- How many more runs it could take when it last saw one.
      tokens double precision not null,
      seen_at timestamptz not null,
      primary key (pipeline_id, number)
    );

    -- A run that waits to be replayed on a candidate, or that would change or is undecided.
    create table shadow_runs (
      run_id uuid primary key,
      pipeline_id uuid not null,
      number integer not null,
      organization_id uuid not null,
      -- Null once it has been replayed.
      due_at timestamptz,
      before text,
      after text,
      example text compression lz4,
      foreign key (pipeline_id, number) references shadows on delete cascade
    );
    create index on shadow_runs (pipeline_id, number, run_id);
    create index on shadow_runs (due_at) where due_at is not null`;
}
