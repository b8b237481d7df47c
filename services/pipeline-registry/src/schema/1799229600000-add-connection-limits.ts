import { ForwardMigration } from '@penstock/service-kit';

export class AddConnectionLimits extends ForwardMigration {
  readonly name = 'AddConnectionLimits1799229600000';
  readonly sql = `
    alter table connections add rate text not null default '', add max_concurrent int not null default 0`;
}
