import { ForwardMigration } from '@penstock/service-kit';
import { CREATE_STREAM_MARK_TABLE } from '@penstock/service-kit/bus/republishing';

export class AddStreamMark extends ForwardMigration {
  readonly name = 'AddStreamMark1798768800000';
  readonly sql = CREATE_STREAM_MARK_TABLE;
}
