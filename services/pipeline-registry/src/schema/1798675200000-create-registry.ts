import { CREATE_JOBS_TABLE, ForwardMigration } from '@penstock/service-kit';

// Names sort with the collation "C", which is by code point whatever the database's locale.
// Definitions are text, since jsonb would refuse \u0000 and reorder members.
export class CreateRegistry extends ForwardMigration {
  readonly name = 'CreateRegistry1798675200000';
  readonly sql = `
    create table organizations (
      id uuid primary key,
      name text collate "C" not null unique,
      retention_days integer not null,
      egress_hosts text[] not null,
      etag text not null,
      created_at timestamptz not null
    );

    create table api_keys (
      id uuid primary key,
      organization_id uuid not null references organizations,
      hash text not null unique,
      name text not null,
      role text not null,
      permissions text[] not null,
      created_at timestamptz not null,
      expires_at timestamptz,
      revoked_at timestamptz
    );
    create index on api_keys (organization_id, id);

    create table pipelines (
      id uuid primary key,
      organization_id uuid not null references organizations,
      key text collate "C" not null,
      name text not null,
      trigger text not null,
      enabled boolean not null,
      version integer not null,
      etag text not null,
      created_at timestamptz not null,
      updated_at timestamptz not null,
      unique (organization_id, key)
    );
    create index on pipelines (organization_id, trigger, key) where enabled;

    create table pipeline_versions (
      pipeline_id uuid not null references pipelines on delete cascade,
      version integer not null,
      definition text not null,
      created_by text not null,
      created_at timestamptz not null,
      primary key (pipeline_id, version)
    );

    create table secrets (
      organization_id uuid not null references organizations,
      name text collate "C" not null,
      sealed_value bytea not null,
      hosts text[] not null,
      updated_at timestamptz not null,
      primary key (organization_id, name)
    );

    create table connections (
      organization_id uuid not null references organizations,
      name text collate "C" not null,
      base_url text not null,
      auth text,
      etag text not null,
      updated_at timestamptz not null,
      primary key (organization_id, name)
    );

    create table variables (
      organization_id uuid not null references organizations,
      name text collate "C" not null,
      value text not null,
      updated_at timestamptz not null,
      primary key (organization_id, name)
    );

    create table changes (
      revision bigint primary key,
      topic text not null
    );

    create table idempotent_calls (
      scope text not null,
      key text not null,
      request_hash text not null,
      response bytea not null,
      created_at timestamptz not null default now(),
      primary key (scope, key)
    );
    create index on idempotent_calls (created_at);

    ${CREATE_JOBS_TABLE}`;
}
