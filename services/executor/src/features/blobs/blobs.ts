import { ApiError, failedPrecondition, invalidField, notFound, unavailable } from '@penstock/api';
import { BLOB_CHUNK_BYTES, type BlobChunk } from '@penstock/api/blobs';
import {
  Database,
  firstIdAt,
  readConfig,
  setting,
  type ServiceContext,
} from '@penstock/service-kit';
import { validate as isUuid } from 'uuid';
import { z } from 'zod';
import { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';
import { Catalog } from '../../shared/catalog/catalog';
import { BlobQuota } from './quota';
import { S3 } from './s3';
import { postgresStorage, type ChunkStorage, type StoredBlob } from './storage';

const PAGE_SIZE = 500;

interface BlobRow extends StoredBlob {
  runId: string;
  bucket: string | null;
  isSealed: boolean;
  isWhole: boolean;
}

const COLUMNS = `id, organization_id as "organizationId", run_id as "runId", bucket, chunks,
  is_sealed as "isSealed", is_whole as "isWhole"`;

const ITS_RUNS = 'select from runs where lineage = any(lineages) and';

/** A failed run may yet be replayed, with the blob's reference. Half a blob goes as soon as its run has ended. */
const IS_EXPIRED = `not exists (select from runs where id = run_id and (is_whole or stage is not null))
  and not (is_whole and (
    exists (${ITS_RUNS} stage is not null)
    or exists (${ITS_RUNS} status = 'FAILED' and dead_letter is distinct from 'REPLAYED')))`;

interface BlobsDependencies {
  database: Database;
  catalog: Catalog;
  reader: RunReader;
}

/** Keeps the large values of code runs. A blob's row is written before its chunks, and removed after them. */
export class Blobs {
  private readonly bucket: string | undefined;
  private readonly s3: S3;
  private readonly quota: BlobQuota;

  constructor(
    context: ServiceContext,
    private readonly deps: BlobsDependencies,
  ) {
    const config = readConfig(context.env, {
      PENSTOCK_BLOB_QUOTA: setting.bytes(),
      PENSTOCK_S3_BUCKET: z
        .string()
        .regex(/^[\w.-]+$/, "must be a bucket's name, with no s3:// and no path")
        .optional(),
      PENSTOCK_S3_ENDPOINT: setting.baseUrl().optional(),
    });
    this.bucket = config.PENSTOCK_S3_BUCKET;
    this.s3 = new S3(context, config.PENSTOCK_S3_ENDPOINT);
    this.quota = new BlobQuota(deps.database, config.PENSTOCK_BLOB_QUOTA);
  }

  async write(run: Run, id: string, position: number, { content, isLast }: BlobChunk) {
    const { database } = this.deps;
    await this.quota.reserve(run.organizationId, content.length);
    if (position === 0) await this.begin(run, id);
    const [blob] = await database.query<BlobRow>(
      `with counted as (
         update blobs set chunks = $3 + 1, bytes = $4
         where id = $1 and run_id = $2 and not is_whole and chunks in ($3, $3 + 1) returning ${COLUMNS}
       )
       table counted`,
      [id, run.id, position, position * BLOB_CHUNK_BYTES + content.length],
    );
    if (!blob) return this.requireWritten(run, id, position);

    const storage = this.storageOf(blob);
    const key = await this.keyOf(blob);
    await storage.write(
      blob,
      position,
      key ? Buffer.from(key.seal({ bytes: content, values: [] })) : content,
    );
    const kept = await database.query(
      'with kept as (update blobs set is_whole = is_whole or $2 where id = $1 returning 1) table kept',
      [id, isLast],
    );
    if (kept.length > 0) return;
    // It was erased while this chunk was on its way.
    await storage.remove(blob);
    throw notFound('blob', id);
  }

  /** Only code may see what a run redacts, and a blob of such a run can hold any of it. */
  async read(
    organizationId: string,
    id: string,
    position: number,
    { isForCode }: { isForCode: boolean },
  ): Promise<BlobChunk> {
    const blob = await this.find(organizationId, id);
    if (!blob?.isWhole) throw gone(id);
    if (blob.isSealed && !isForCode) {
      throw failedPrecondition(
        'The run that stored this blob redacts values, so only code can read it.',
      );
    }
    if (position < 0 || position >= blob.chunks) {
      throw invalidField('position', `This must be from 0 to ${blob.chunks - 1}.`);
    }
    const stored = await this.storageOf(blob).read(blob, position);
    if (!stored) throw gone(id);
    const key = await this.keyOf(blob);
    const content = key ? key.open(Buffer.from(stored).toString()).bytes : stored;
    return { content, isLast: position === blob.chunks - 1 };
  }

  async removeOfRuns(runIds: string[]): Promise<void> {
    const text = `select ${COLUMNS} from blobs where run_id = any($1)`;
    for (const blob of await this.deps.database.query<BlobRow>(text, [runIds])) {
      await this.remove(blob);
    }
  }

  /** Removes the blobs whose runs are gone. A bucket that fails is left for the next time, and holds up no other. */
  async removeExpired(closing: AbortSignal): Promise<void> {
    const failing = new Set<string | null>();
    for (let after: string | undefined = firstIdAt(0); after;) {
      const page: (BlobRow & { isExpired: boolean })[] = await this.deps.database.query(
        `select ${COLUMNS}, ${IS_EXPIRED} as "isExpired" from blobs where id > $1 order by id limit ${PAGE_SIZE}`,
        [after],
      );
      for (const blob of page) {
        closing.throwIfAborted();
        if (!blob.isExpired || failing.has(blob.bucket)) continue;
        // S3's client has logged the cause.
        await this.remove(blob).catch((error: unknown) =>
          blob.bucket ? failing.add(blob.bucket) : Promise.reject(error),
        );
      }
      after = page[PAGE_SIZE - 1]?.id;
    }
  }

  close(): Promise<void> {
    return this.s3.close();
  }

  private async begin(run: Run, id: string): Promise<void> {
    const { organizationId, spec } = run;
    const lineages = [run, ...(await this.deps.reader.ancestorsOf(run))].map(
      (each) => each.spec.effects.lineage,
    );
    await this.deps.database.query(
      'insert into blobs values ($1, $2, $3, $4, $5, $6, 0, 0) on conflict do nothing',
      [id, organizationId, run.id, lineages, this.bucket, spec.redactPaths !== undefined],
    );
  }

  /** The call that completed a blob is made again if its answer was lost. */
  private async requireWritten(run: Run, id: string, position: number): Promise<void> {
    const blob = await this.find(run.organizationId, id);
    if (blob?.runId === run.id && blob.isWhole && blob.chunks === position + 1) return;
    throw failedPrecondition(`This is not the next chunk of the blob ${id}.`);
  }

  private async find(organizationId: string, id: string): Promise<BlobRow | undefined> {
    if (!isUuid(id)) return undefined;
    const [blob] = await this.deps.database.query<BlobRow>(
      `select ${COLUMNS} from blobs where id = $1 and organization_id = $2`,
      [id, organizationId],
    );
    return blob;
  }

  private async remove(blob: BlobRow): Promise<void> {
    await this.storageOf(blob).remove(blob);
    await this.deps.database.query('delete from blobs where id = $1', [blob.id]);
  }

  /** A blob stays where it was written, whatever the settings have become. */
  private storageOf({ bucket }: BlobRow): ChunkStorage {
    return bucket ? this.s3.storageIn(bucket) : postgresStorage(this.deps.database);
  }

  private async keyOf({ organizationId, isSealed }: BlobRow) {
    if (!isSealed) return undefined;
    const { key } = await this.deps.catalog.redactors.keyOf(organizationId);
    if (!key) throw unavailable("The organization's data key has not arrived yet.");
    return key;
  }
}

function gone(id: string): ApiError {
  const { code, message } = notFound('blob', id);
  return new ApiError(code, `${message} A blob goes when its run is removed or erased.`);
}
