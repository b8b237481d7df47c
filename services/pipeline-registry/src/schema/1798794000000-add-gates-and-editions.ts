import { ForwardMigration } from '@penstock/service-kit';

export class AddGatesAndEditions extends ForwardMigration {
  readonly name = 'AddGatesAndEditions1798794000000';
  readonly sql = `
    alter table pipelines add gate boolean;
    alter table pipeline_versions add edition integer not null default 1`;
}
