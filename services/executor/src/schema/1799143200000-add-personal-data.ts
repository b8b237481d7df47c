import { ForwardMigration } from '@penstock/service-kit';

export class AddPersonalData extends ForwardMigration {
  readonly name = 'AddPersonalData1799143200000';
  readonly sql = `
    -- Only for a run that redacts values. It is the real input while the run is live or an open dead
    -- letter, and after that a child's real answer, until its parent has ended.
    alter table runs add sealed text;
    create index on runs (parent_id) where sealed is not null and stage is null;

    -- What the event was about, as a JSON list of a type and an id.
    alter table events add subject text;

    -- An erasure that has not finished, or whose receipt may still be wanted.
    create table erasures (
      id uuid primary key,
      organization_id uuid not null,
      actor text not null,
      -- Whom it is about. It is null once they have been erased.
      subjects json,
      run_ids uuid[] not null,
      receipt json not null,
      created_at timestamptz not null,
      -- When a runner is next to work on it.
      due_at timestamptz not null
    )`;
}
