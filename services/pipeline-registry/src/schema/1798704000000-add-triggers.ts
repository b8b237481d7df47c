import { ForwardMigration } from '@penstock/service-kit';

export class AddTriggers extends ForwardMigration {
  readonly name = 'AddTriggers1798704000000';
  readonly sql = `
    alter table organizations
      add event_aliases json not null default '{}',
      add schedules_braked boolean not null default false;

    alter table pipelines add concurrency json;

    create table webhooks (
      id uuid primary key,
      organization_id uuid not null references organizations,
      key text collate "C" not null,
      scheme text not null,
      -- Where a delivery has its signature, its event type and its id.
      reading json not null,
      sealed_secret bytea not null,
      sealed_old_secret bytea,
      old_secret_expires_at timestamptz,
      etag text not null,
      updated_at timestamptz not null,
      unique (organization_id, key)
    );

    create table schedules (
      id uuid primary key,
      organization_id uuid not null references organizations,
      key text collate "C" not null,
      pipeline_id uuid not null references pipelines on delete cascade,
      cron text not null,
      timezone text not null,
      input text not null,
      enabled boolean not null,
      active_since timestamptz not null,
      etag text not null,
      updated_at timestamptz not null,
      unique (organization_id, key)
    );
    create index on schedules (pipeline_id)`;
}
