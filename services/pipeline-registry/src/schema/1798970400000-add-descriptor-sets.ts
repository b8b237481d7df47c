import { ForwardMigration } from '@penstock/service-kit';

export class AddDescriptorSets extends ForwardMigration {
  readonly name = 'AddDescriptorSets1798970400000';
  readonly sql = `alter table connections add descriptor_set bytea not null default ''`;
}
