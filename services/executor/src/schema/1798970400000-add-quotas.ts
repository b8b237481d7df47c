import { ForwardMigration } from '@penstock/service-kit';

export class AddQuotas extends ForwardMigration {
  readonly name = 'AddQuotas1798970400000';
  readonly sql = `
    -- One count for each organization, quota, key and window. Whoever changes its uses locks it first.
    create table quota_counts (
      id uuid primary key,
      organization_id uuid not null,
      -- The sum, over its holders, of the largest use of each.
      used numeric not null,
      expires_at timestamptz not null
    );
    create index on quota_counts (expires_at);

    -- A holder is a subject, or a run that has none.
    create table quota_uses (
      count_id uuid not null references quota_counts on delete cascade,
      holder uuid not null,
      run_id uuid not null,
      amount numeric not null,
      expires_at timestamptz not null,
      primary key (count_id, holder, run_id)
    );
    create index on quota_uses (count_id, expires_at);
    create index on quota_uses (run_id);

    -- "used_by_others" leaves out what this holder had before.
    create function take_quota(
      the_count uuid, organization uuid, the_holder uuid, the_run uuid,
      wanted numeric, most numeric, length interval, out allowed boolean, out used_by_others numeric
    ) language plpgsql as $$
    declare
      total numeric;
      held numeric;
      ends timestamptz;
      moment timestamptz;
    begin
      insert into quota_counts as counts values (the_count, organization, 0, clock_timestamp() + length)
        on conflict (id) do update set expires_at = excluded.expires_at
        returning counts.used into total;
      moment := clock_timestamp();

      with expired as (
        delete from quota_uses where count_id = the_count and expires_at <= moment returning holder, amount
      )
      select total - coalesce(sum(greatest(0, gone.amount - coalesce(kept.amount, 0))), 0) into total
        from (select holder, max(amount) as amount from expired group by holder) as gone, lateral (
          select max(amount) as amount from quota_uses
          where count_id = the_count and holder = gone.holder and expires_at > moment
        ) as kept;

      -- A retry expires with the use that covers it.
      select coalesce(max(amount), 0), coalesce(max(expires_at) filter (where amount >= wanted), moment + length)
        into held, ends
        from quota_uses where count_id = the_count and holder = the_holder;
      used_by_others := total - held;
      allowed := wanted <= held or used_by_others + wanted <= most;

      if allowed and wanted > 0 then
        total := used_by_others + greatest(held, wanted);
        insert into quota_uses values (the_count, the_holder, the_run, wanted, ends) on conflict do nothing;
      end if;
      update quota_counts set used = total, expires_at = moment + length where id = the_count;
    end $$;

    create function give_back_quotas(the_runs uuid[]) returns void language plpgsql as $$
    declare
      hold record;
      largest numeric;
    begin
      for hold in select distinct count_id, holder from quota_uses where run_id = any(the_runs) order by 1, 2 loop
        perform from quota_counts where id = hold.count_id for update;
        select coalesce(max(amount), 0) into largest
          from quota_uses where count_id = hold.count_id and holder = hold.holder;
        delete from quota_uses where count_id = hold.count_id and holder = hold.holder and run_id = any(the_runs);
        update quota_counts set used = used - largest + (
          select coalesce(max(amount), 0) from quota_uses where count_id = hold.count_id and holder = hold.holder
        ) where id = hold.count_id;
      end loop;
    end $$`;
}
