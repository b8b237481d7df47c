import { ForwardMigration } from '@penstock/service-kit';

export class AddErasures extends ForwardMigration {
  readonly name = 'AddErasures1799143200000';
  readonly sql = `
    alter table runs add is_erased boolean;

    -- A subject or a key that has been erased, for the records that are still on their way.
    create table erasures (
      organization_id uuid not null,
      -- A hash, and not the subject's id itself.
      digest uuid not null,
      erased_at timestamptz not null,
      primary key (organization_id, digest)
    );
    create index on erasures (organization_id, erased_at)`;
}
