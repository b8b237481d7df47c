import { ForwardMigration } from '@penstock/service-kit';

export class AddVerifyTokens extends ForwardMigration {
  readonly name = 'AddVerifyTokens1798790400000';
  readonly sql = `alter table webhooks add sealed_verify_token bytea`;
}
