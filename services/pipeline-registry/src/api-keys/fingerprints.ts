import { fingerprintOf, hashToken, type Database } from '@penstock/service-kit';
import { latestRevision } from '../changes/revisions';

/** How often it is checked whether the list has changed. */
const FRESH_MS = 100;

/** Gives the fingerprints of the operator's key, every API key and every webhook endpoint. */
export function fingerprintLister(database: Database, operatorKey: string) {
  let listed: { revision: string | undefined; fingerprints: Set<string> } | undefined;
  let latest: { at: number; answer: Promise<Set<string>> } | undefined;

  const read = () =>
    database.snapshot(async (sql) => {
      const revision = await latestRevision(sql);
      if (listed && listed.revision === revision) return listed.fingerprints;
      const rows: { name: string }[] = await sql.query(
        'select hash as name from api_keys where revoked_at is null union all select id::text from webhooks',
      );
      const names = [hashToken(operatorKey), ...rows.map(({ name }) => name)];
      listed = { revision, fingerprints: new Set(names.map(fingerprintOf)) };
      return listed.fingerprints;
    });

  return {
    /** A follower keeps this until the next change, so it must be exact. */
    now: read,
    recent() {
      const at = performance.now();
      if (!latest || at - latest.at > FRESH_MS) latest = { at, answer: read() };
      return latest.answer;
    },
  };
}
