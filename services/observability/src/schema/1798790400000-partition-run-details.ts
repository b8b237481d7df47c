import { ForwardMigration } from '@penstock/service-kit';

export class PartitionRunDetails extends ForwardMigration {
  readonly name = 'PartitionRunDetails1798790400000';
  readonly sql = `
    -- Finds the few runs of a day that have to outlive it.
    create index on runs (settled_at) where settled_at is not null;

    -- A run's parts and large outputs get daily partitions too. The rows that there are become one
    -- partition, "<table>_before_<day>". That also takes the next two days, since a replica of the
    -- previous release makes no partitions for these tables.
    do $$
    declare
      newest uuid := (select id from runs order by id desc limit 1);
      newest_ms bigint := ('x' || left(replace(newest::text, '-', ''), 12))::bit(48)::bigint;
      first_day date := (greatest(now(), to_timestamp(newest_ms / 1000)) at time zone 'UTC')::date + 3;
      bound uuid := rpad(lpad(to_hex(extract(epoch from first_day)::bigint * 1000), 12, '0'), 32, '0');
      parent text;
      earlier text;
    begin
      foreach parent in array array['step_outputs', 'run_parts'] loop
        earlier := parent || '_before_' || to_char(first_day, 'YYYY_MM_DD');
        execute format('alter table %I rename to %I', parent, earlier);
        execute format(
          'create table %I (like %I including all) partition by range (run_id)', parent, earlier);
        if exists (select from pg_inherits where inhparent = 'runs'::regclass) then
          execute format(
            'alter table %I attach partition %I for values from (minvalue) to (%L)', parent, earlier, bound);
        else
          execute format('drop table %I', earlier);
        end if;
      end loop;
    end $$`;
}
