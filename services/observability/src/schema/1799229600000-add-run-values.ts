import { ForwardMigration } from '@penstock/service-kit';

export class AddRunValues extends ForwardMigration {
  readonly name = 'AddRunValues1799229600000';
  readonly sql = String.raw`
    alter table runs add error_class text;
    alter table rollups add rejected bigint not null default 0;

    -- How many runs had each violation, in each hour.
    create table violation_counts (
      pipeline_id uuid not null,
      hour timestamptz not null,
      version integer not null,
      code text not null,
      organization_id uuid not null,
      runs bigint not null,
      primary key (pipeline_id, hour, version, code)
    ) with (fillfactor = 50);
    create index on violation_counts (organization_id, hour);

    -- What a run can be found by: its indexed values, its subject's keys and its violations' codes.
    create table run_values (
      organization_id uuid not null,
      run_id uuid not null,
      pipeline_id uuid,
      name text collate "C" not null,
      value text collate "C" not null,
      -- Set if the value is written like a number.
      number numeric,
      primary key (organization_id, run_id, name, value)
    ) partition by range (run_id);
    create index on run_values (organization_id, name, value, run_id);
    create index on run_values (organization_id, name, number, run_id) where number is not null;
    create index on run_values (pipeline_id);

    do $$
    declare
      day record;
    begin
      for day in
        select relname, pg_get_expr(relpartbound, oid) as bounds
        from pg_inherits join pg_class on oid = inhrelid where inhparent = 'runs'::regclass
      loop
        execute format('create table %I partition of run_values %s', replace(day.relname, 'runs', 'run_values'), day.bounds);
      end loop;
    end $$;

    -- The runs that are stored already get their error classes and keys. Postgres cannot read JSON
    -- that has a NUL or a lone surrogate anywhere, and neither of those members can have one.
    create function pg_temp.readable(document text) returns json language sql
      return regexp_replace(document, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\u0020', 'gi')::json;
    update runs set error_class = pg_temp.readable(coalesce(summary, document)) ->> 'errorClass'
      where status <> 'SUCCEEDED';
    insert into run_values
      select organization_id, id, pipeline_id, 'key.' || key, normalize(value)
      from runs, json_each_text(pg_temp.readable(coalesce(summary, document)) -> 'subject' -> 'keys')
      where subject_id is not null and coalesce(summary, document) like '%"keys":{"%';
    drop function pg_temp.readable;

    create index on runs (organization_id, error_class, id) where error_class is not null;
    create index on runs (organization_id, id) where status = 'FAILED' and error_class <> 'rejected'`;
}
