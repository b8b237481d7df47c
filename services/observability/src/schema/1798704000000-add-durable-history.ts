import { ForwardMigration } from '@penstock/service-kit';

export class AddDurableHistory extends ForwardMigration {
  readonly name = 'AddDurableHistory1798704000000';
  readonly sql = `
    -- A durable run's row holds its latest revision, without its input or steps.
    alter table runs
      add revision integer,
      add parent_id uuid,
      add rerun_of uuid,
      -- When retention starts to count: infinity for a live run or an open dead letter.
      add settled_at timestamptz;
    create index on runs (parent_id) where parent_id is not null;
    create index on runs (rerun_of) where rerun_of is not null;

    -- The rest of a durable run: a row for each of its events, put together when it is read.
    create table run_parts (
      organization_id uuid not null,
      run_id uuid not null,
      event_id uuid not null,
      pipeline_id uuid not null,
      -- The part without its large step outputs. Null if it has none.
      summary text compression lz4,
      part text compression lz4 not null,
      primary key (organization_id, run_id, event_id)
    );
    create index on run_parts (pipeline_id)`;
}
