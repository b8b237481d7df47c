import type { SealedColumn } from '@penstock/service-kit';

/** Every column that holds a sealed value. One that is left out would not get a new key. */
export const sealedColumns: SealedColumn[] = [
  { table: 'registry.secrets', column: 'sealed_value', owner: `organization_id || '/' || name` },
  { table: 'registry.webhooks', column: 'sealed_secret', owner: `'webhook/' || id` },
  { table: 'registry.webhooks', column: 'sealed_old_secret', owner: `'webhook/' || id` },
  { table: 'registry.webhooks', column: 'sealed_verify_token', owner: `'webhook/' || id` },
  { table: 'registry.organizations', column: 'sealed_data_key', owner: `'data-key/' || id` },
];
