import { CREATE_JOBS_TABLE, ForwardMigration } from '@penstock/service-kit';

export class CreateExecutor extends ForwardMigration {
  readonly name = 'CreateExecutor1798675200000';
  readonly sql = CREATE_JOBS_TABLE;
}
