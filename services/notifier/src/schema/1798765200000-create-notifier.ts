import { CREATE_JOBS_TABLE, ForwardMigration } from '@penstock/service-kit';

export class CreateNotifier extends ForwardMigration {
  readonly name = 'CreateNotifier1798765200000';
  readonly sql = `
    ${CREATE_JOBS_TABLE};

    create table channels (
      id uuid primary key,
      organization_id uuid not null,
      name text collate "C" not null,
      settings json not null,
      sealed bytea not null,
      updated_at timestamptz not null,
      -- The flood limit that it last hit.
      limited_since timestamptz,
      limited_until timestamptz,
      -- The replica that polls Telegram for it, and the update that comes next.
      poller uuid,
      polled_until timestamptz not null default 'epoch',
      next_update bigint not null default 0,
      unique (organization_id, name)
    );

    create table organizations (
      id uuid primary key,
      status_surface json,
      level text not null default 'failures',
      -- Since when it has had a channel. Its events are followed from then.
      followed_since timestamptz
    );

    -- One chat, mailbox or endpoint. Its deliveries go one at a time, in order.
    create table lanes (
      id text collate "C" primary key,
      has_work boolean not null,
      due_at timestamptz not null,
      holder uuid
    );
    create index on lanes (due_at) where has_work;

    create sequence turns;
    create table deliveries (
      id uuid primary key,
      organization_id uuid not null,
      key text collate "C" not null,
      kind text not null,
      surface json,
      channel_id uuid,
      lane text collate "C",
      turn bigint not null default nextval('turns'),
      status text not null,
      content text compression lz4 not null,
      -- Content with a lower revision does not replace it.
      revision integer not null,
      -- The provider's name for each part that has been sent, and the hash of what it shows.
      refs text[] not null default '{}',
      hashes text[] not null default '{}',
      attempts integer not null default 0,
      -- Since when its attempts have failed.
      failing_since timestamptz,
      error text not null default '',
      run_id uuid,
      request_id uuid,
      trace json not null,
      created_at timestamptz not null,
      sent_at timestamptz,
      -- It may yet be edited or answered, so retention leaves it.
      is_live boolean not null,
      unique (organization_id, key)
    );
    create index on deliveries (organization_id, id);
    create index on deliveries (lane, turn) where status = 'QUEUED';
    create index on deliveries (run_id) where run_id is not null;
    create index on deliveries (request_id) where request_id is not null;
    create index on deliveries using gin (refs) where request_id is not null;

    create table cards (
      run_id uuid primary key,
      organization_id uuid not null,
      -- Null for the status surface.
      surface json,
      -- As the run's latest event says. The card is painted until history agrees.
      status text not null,
      revision integer not null,
      trace json not null,
      touches integer not null default 0,
      touched_at timestamptz not null,
      due_at timestamptz
    );
    create index on cards (due_at) where due_at is not null;

    -- The runs that a card shows: its own, and those below.
    create table card_runs (
      run_id uuid primary key,
      card_id uuid not null references cards on delete cascade
    );
    create index on card_runs (card_id);

    create table alerts (
      organization_id uuid not null,
      cause text collate "C" not null,
      opened_at timestamptz not null,
      runs integer not null,
      primary key (organization_id, cause)
    );

    -- What has been counted into an alert, since an event can come twice.
    create table alerted (name text collate "C" primary key, at timestamptz not null);

    -- A run that someone has asked for in a chat, and whose form is open.
    create table chat_starts (request_id uuid primary key, start text not null)`;
}
