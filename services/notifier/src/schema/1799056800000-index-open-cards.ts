import { ForwardMigration } from '@penstock/service-kit';

export class IndexOpenCards extends ForwardMigration {
  readonly name = 'IndexOpenCards1799056800000';
  readonly sql = `create index on deliveries (channel_id) where is_live and request_id is not null`;
}
