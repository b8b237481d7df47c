import { failedPrecondition } from '@penstock/api';
import { readConfig, setting, type Database, type ServiceContext } from '@penstock/service-kit';
import { formatBytes } from '@penstock/validation';
import { LRUCache } from 'lru-cache';

/** What a row is taken to cost beyond its texts, so that tiny values are not free. */
const ROW_BYTES = 100;
/** After this long, a replica counts again, and so learns of what the others have written. */
const COUNT_MS = 10_000;

interface Entry {
  organizationId: string;
  scope: string;
  key: string;
}

/**
 * Bounds what each organization keeps in the key-value store. A replica adds its own writes to its
 * last count, as though none replaced anything. It refuses a write only after a fresh count.
 */
export class KvQuota {
  private readonly mostBytes: number;
  private readonly usage = new LRUCache<string, { bytes: number }>({ max: 10_000, ttl: COUNT_MS });
  /** One count at a time for each organization, so that writes which race do not all pass. */
  private readonly counting = new Map<string, Promise<unknown>>();
  /** The writes that passed without a count and have not ended, with their organizations. */
  private readonly uncounted = new Map<Promise<unknown>, string>();

  constructor(
    private readonly context: Pick<ServiceContext, 'env' | 'clock'>,
    private readonly database: Database,
  ) {
    this.mostBytes = readConfig(context.env, {
      PENSTOCK_KV_QUOTA: setting.bytes(),
    }).PENSTOCK_KV_QUOTA;
  }

  /** Does the write, unless its value would take the organization past its quota. */
  async within<T>(entry: Entry, value: string, write: () => Promise<T>): Promise<T> {
    const { organizationId, scope, key } = entry;
    const bytes = Buffer.byteLength(scope + key + value) + ROW_BYTES;
    if (!this.counting.has(organizationId) && this.reserve(organizationId, bytes)) {
      const writing = write();
      this.uncounted.set(writing, organizationId);
      return writing.finally(() => this.uncounted.delete(writing));
    }

    const turn = async () => {
      if (!this.reserve(organizationId, bytes)) await this.recount(entry, bytes);
      return write();
    };
    const earlier = this.counting.get(organizationId) ?? Promise.resolve();
    const writing = earlier.then(turn, turn);
    this.counting.set(organizationId, writing);
    return writing.finally(() => {
      if (this.counting.get(organizationId) === writing) this.counting.delete(organizationId);
    });
  }

  private reserve(organizationId: string, bytes: number): boolean {
    const usage = this.usage.get(organizationId);
    if (!usage || usage.bytes + bytes > this.mostBytes) return false;
    usage.bytes += bytes;
    return true;
  }

  private async recount({ organizationId, scope, key }: Entry, bytes: number): Promise<void> {
    // A count would miss a write that is still on its way.
    await Promise.allSettled(
      [...this.uncounted].flatMap(([writing, id]) => (id === organizationId ? [writing] : [])),
    );
    const [row] = await this.database.query<{ total: number; replaced: number }>(
      `select coalesce(sum(bytes), 0)::float8 as total,
         coalesce(sum(bytes) filter (where scope = $2 and key = $3), 0)::float8 as replaced
       from kv, lateral (
         select octet_length(scope) + octet_length(key) + octet_length(value) + ${ROW_BYTES} as bytes
       ) as size
       where organization_id = $1 and coalesce(expires_at, 'infinity') > $4`,
      [organizationId, scope, key, new Date(this.context.clock())],
    );
    const { total = 0, replaced = 0 } = row ?? {};
    const after = total - replaced + bytes;
    // An organization that is already past its quota can still make a value smaller.
    if (after > this.mostBytes && bytes > replaced) {
      throw failedPrecondition(
        `The organization's key-value store would pass its quota of ${formatBytes(this.mostBytes)}. Delete some values, or give them an expiry.`,
      );
    }
    this.usage.set(organizationId, { bytes: after });
  }
}
