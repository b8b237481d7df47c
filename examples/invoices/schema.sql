-- One row for each invoice. Each stage adds its facts, and the run that has done it.
create table invoices (
  id text primary key,
  amount numeric not null,
  received_by jsonb not null,

  is_approved boolean,
  checked_by jsonb,
  payment_id text,
  paid_by jsonb,
  archive_id text,
  filed_by jsonb,

  -- Only the run that holds the lease may write the row.
  lease_run_id text,
  lease_until timestamptz not null default '-infinity',
  last_error text,

  -- Nothing writes the status, so it cannot disagree with the facts.
  status text generated always as (
    case
      when archive_id is not null then 'filed'
      when payment_id is not null then 'paid'
      when is_approved then 'approved'
      when not is_approved then 'rejected'
      else 'new'
    end
  ) stored
);

create index on invoices (lease_until, id) where status not in ('filed', 'rejected');
