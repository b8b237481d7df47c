import { ForwardMigration } from '@penstock/service-kit';

export class AddFlows extends ForwardMigration {
  readonly name = 'AddFlows1799229600000';
  readonly sql = `
    -- The types of event that the step waits for. An empty list stands for any.
    alter table watches add types text[] not null default '{}';

    create index on runs (pipeline_id, position) where stage = 'on_hold';

    -- A failed run can be replayed, so the effects of its lineage are kept.
    create index on runs (lineage) where status = 'FAILED';

    -- One action on many runs. Each run's own row says whether it is still to be carried out.
    create table bulk_actions (
      id uuid primary key,
      organization_id uuid not null,
      action text not null,
      run_ids uuid[] not null,
      skipped integer not null,
      created_at timestamptz not null
    );

    -- One row for each version of a connection that has a limit, or that its partner has asked to
    -- hold. Whoever changes its turns locks it first.
    create table throttles (
      id uuid primary key,
      -- No request is sent before this.
      next_at timestamptz not null,
      -- About how long its requests take.
      mean_ms float8 not null default 200
    );

    -- A request that waits for its turn, or that is under way.
    create table throttle_turns (
      id uuid primary key,
      throttle_id uuid not null references throttles on delete cascade,
      -- Null for a caller that is waiting for its answer, and so goes first.
      run_id uuid,
      position bigint generated always as identity,
      is_granted boolean not null default false,
      -- After this, its sender is taken to be gone, and it holds up nobody.
      due_at timestamptz not null
    );
    create index on throttle_turns (throttle_id, is_granted, (run_id is not null), position);
    create index on throttle_turns (run_id);

    -- If the turn is granted, the request is to be sent after "wait_ms". Otherwise that is when to ask again.
    create function take_turn(
      the_throttle uuid, the_turn uuid, the_run uuid, interval_ms float8, most int, lease_ms float8,
      out granted boolean, out wait_ms float8
    ) language plpgsql as $$
    declare
      throttle throttles;
      moment timestamptz;
      place bigint;
      ahead int;
      excess int;
      start_ms float8;
    begin
      -- To lose these rows in a crash of Postgres costs only the order of a few requests.
      perform set_config('synchronous_commit', 'off', true);
      insert into throttles values (the_throttle, 'epoch')
      on conflict (id) do update set id = excluded.id returning * into throttle;
      moment := clock_timestamp();
      insert into throttle_turns (id, throttle_id, run_id, due_at) values (the_turn, the_throttle, the_run, moment)
      on conflict (id) do update set throttle_id = the_throttle, is_granted = false returning position into place;
      delete from throttle_turns where throttle_id = the_throttle and is_granted and due_at < moment;

      -- Further back than this, a run just asks again when that many have gone.
      select count(*) into ahead from (
        select from throttle_turns
        where throttle_id = the_throttle and not is_granted and due_at > moment
          and (run_id is not null, position) < (the_run is not null, place)
        limit 1000
      ) as those;
      select ahead + count(*) + 1 - most into excess from throttle_turns where throttle_id = the_throttle and is_granted;
      start_ms := greatest(0, 1000 * extract(epoch from throttle.next_at - moment));
      wait_ms := start_ms + ahead * interval_ms;
      granted := wait_ms <= 100 and coalesce(excess, 0) <= 0;

      if granted then
        wait_ms := start_ms;
        update throttles set next_at = moment + (start_ms + interval_ms) * interval '1 ms' where id = the_throttle;
        update throttle_turns set is_granted = true, due_at = moment + (start_ms + lease_ms) * interval '1 ms'
        where id = the_turn;
        if most is null then delete from throttle_turns where id = the_turn; end if;
        return;
      end if;
      wait_ms := greatest(wait_ms - 50, 10);
      if excess > 0 then
        wait_ms := greatest(
          wait_ms, least(throttle.mean_ms / 10, 200) + greatest(0, excess - most) * throttle.mean_ms / most / 2
        );
      end if;
      update throttle_turns set due_at = moment + (wait_ms + 2000) * interval '1 ms' where id = the_turn;
    end $$`;
}
