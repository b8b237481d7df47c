import { failedPrecondition } from '@penstock/api';
import { Database } from '@penstock/service-kit';
import { formatBytes } from '@penstock/validation';
import { LRUCache } from 'lru-cache';

/** What a blob is taken to cost beyond its content, so that tiny ones are not free. */
const ROW_BYTES = 200;
/** After this long, a replica counts again, and so learns of what the others have written. */
const COUNT_MS = 10_000;

/** Bounds what each organization keeps in blobs. It refuses a write only after a fresh count. */
export class BlobQuota {
  private readonly usage = new LRUCache<string, { bytes: number }>({ max: 10_000, ttl: COUNT_MS });

  constructor(
    private readonly database: Database,
    private readonly mostBytes: number,
  ) {}

  async reserve(organizationId: string, bytes: number): Promise<void> {
    let usage = this.usage.get(organizationId);
    if (!usage || usage.bytes + bytes > this.mostBytes) {
      [usage = { bytes: 0 }] = await this.database.query<{ bytes: number }>(
        `select coalesce(sum(bytes + ${ROW_BYTES}), 0)::float8 as bytes from blobs where organization_id = $1`,
        [organizationId],
      );
      this.usage.set(organizationId, usage);
    }
    if (usage.bytes + bytes > this.mostBytes) {
      throw failedPrecondition(
        `The organization's blobs would pass their quota of ${formatBytes(this.mostBytes)}. Shorten its retention, or raise PENSTOCK_BLOB_QUOTA.`,
      );
    }
    usage.bytes += bytes + ROW_BYTES;
  }
}
