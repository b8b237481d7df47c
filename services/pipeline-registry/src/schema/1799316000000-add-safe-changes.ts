import { ForwardMigration } from '@penstock/service-kit';

export class AddSafeChanges extends ForwardMigration {
  readonly name = 'AddSafeChanges1799316000000';
  readonly sql = `
    alter table organizations add require_review boolean not null default false;

    -- A pipeline's tests are those of its current version. A version with a negative number is a
    -- candidate's, and stays for the runs that got it.
    alter table pipeline_versions add tests text not null default '[]';
    alter table pipelines add candidate json;

    -- A change that waits for a second person.
    create table reviews (
      id uuid primary key,
      organization_id uuid not null references organizations on delete cascade,
      author text not null,
      edits text not null,
      -- What the edits change. A later review of the same thing withdraws this one.
      targets text[] not null,
      tests_passed integer not null,
      is_withdrawn boolean not null
    )`;
}
