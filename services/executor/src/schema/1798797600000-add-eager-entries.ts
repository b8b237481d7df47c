import { ForwardMigration } from '@penstock/service-kit';

export class AddEagerEntries extends ForwardMigration {
  readonly name = 'AddEagerEntries1798797600000';
  readonly sql = `
    -- The results of the effects that a live run has done outside Restate, in their order.
    create table eager_entries (
      run_id uuid not null,
      number integer not null,
      entry text compression lz4 not null,
      primary key (run_id, number)
    ) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000)`;
}
