import { ForwardMigration } from '@penstock/service-kit';
import { CREATE_STREAM_MARK_TABLE } from '@penstock/service-kit/bus/republishing';

export class AddRestores extends ForwardMigration {
  readonly name = 'AddRestores1798768800000';
  readonly sql = `
    ${CREATE_STREAM_MARK_TABLE};

    -- The ended children of graphs, for a parent that has not heard of an end.
    create index on runs (parent_id) where parent_id is not null and cause is not null and stage is null`;
}
