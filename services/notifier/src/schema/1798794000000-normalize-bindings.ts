import { ForwardMigration } from '@penstock/service-kit';

export class NormalizeBindings extends ForwardMigration {
  readonly name = 'NormalizeBindings1798794000000';
  readonly sql = String.raw`
    -- Bindings that name their chat as 'tg:chat:-100123' or the like move to the bare ids, which
    -- are what messages arrive under. Of several for one place, the latest holds.
    create temporary table moved_bindings on commit drop as
    with parsed as (
      select ctid as row_id, *, regexp_match(
        chat,
        '^(?:tg|telegram|slack):(?:(?:chat|channel|user):)?(?:([^/:]+)/)?([^/:]+)(?::(?:(?:thread|topic):)?([\d.]+))?$'
      ) as parts, regexp_replace(thread, '^(?:tg|telegram|slack):(?:(?:thread|topic):)?', '') as own_thread
      from bindings
    ), bare as (
      select *, coalesce(parts[2], chat) as new_chat,
             coalesce(nullif(own_thread, ''), parts[3], '') as bare_thread,
             coalesce(nullif(bot, ''), parts[1], '') as new_bot
      from parsed
    ), padded as (
      select *, case when bare_thread ~ '^\d{10}\.\d{1,5}$' then rpad(bare_thread, 17, '0')
                     else bare_thread end as new_thread
      from bare
    )
    select row_id, organization_id, new_chat, new_thread, new_bot, context, entity, bound_at
    from padded where (new_chat, new_thread, new_bot) <> (chat, thread, bot);

    delete from bindings where ctid in (select row_id from moved_bindings);

    insert into bindings
    select distinct on (organization_id, new_chat, new_thread, new_bot, context)
           organization_id, new_chat, new_thread, new_bot, context, entity, bound_at
    from moved_bindings
    order by organization_id, new_chat, new_thread, new_bot, context, bound_at desc
    on conflict (organization_id, chat, thread, bot, context)
    do update set entity = excluded.entity, bound_at = excluded.bound_at
    where excluded.bound_at > bindings.bound_at`;
}
