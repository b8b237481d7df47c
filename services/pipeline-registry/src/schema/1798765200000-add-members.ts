import { ForwardMigration } from '@penstock/service-kit';

export class AddMembers extends ForwardMigration {
  readonly name = 'AddMembers1798765200000';
  readonly sql = `
    create table members (
      id uuid primary key,
      organization_id uuid not null references organizations,
      email text collate "C" not null,
      name text not null,
      role text not null,
      groups text[] not null,
      capabilities text[] not null,
      -- Each of these three is empty if it is not linked.
      slack_user_id text not null,
      telegram_user_id text not null,
      oidc_subject text not null,
      etag text not null,
      created_at timestamptz not null,
      unique (organization_id, email)
    );
    create index on members (email);
    create index on members (oidc_subject);

    create table groups (
      organization_id uuid not null references organizations,
      name text collate "C" not null,
      primary key (organization_id, name)
    )`;
}
