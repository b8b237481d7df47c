import { fingerprintOf, hashToken, type Database } from '@penstock/service-kit';

/** Gives the fingerprints of the operator's key, every API key and every webhook endpoint. */
export async function listFingerprints(database: Database, operatorKey: string): Promise<string[]> {
  const rows = await database.query<{ name: string }>(
    'select hash as name from api_keys where revoked_at is null union all select id::text from webhooks',
  );
  return [hashToken(operatorKey), ...rows.map(({ name }) => name)].map(fingerprintOf);
}
