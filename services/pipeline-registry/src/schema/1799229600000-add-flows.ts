import { ForwardMigration } from '@penstock/service-kit';

export class AddFlows extends ForwardMigration {
  readonly name = 'AddFlows1799229600000';
  readonly sql = `
    alter table connections add rate text not null default '', add max_concurrent int not null default 0;
    alter table pipelines add held boolean not null default false, add "index" json not null default '{}'`;
}
