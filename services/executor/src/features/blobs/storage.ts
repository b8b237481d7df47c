import { Database } from '@penstock/service-kit';

/** What is needed to find a blob's chunks. */
export interface StoredBlob {
  id: string;
  organizationId: string;
  chunks: number;
}

/** A place that keeps the chunks of blobs. Each of its methods can be repeated. */
export interface ChunkStorage {
  write(blob: StoredBlob, position: number, content: Uint8Array): Promise<void>;
  /** Gives nothing if the chunk has been removed. */
  read(blob: StoredBlob, position: number): Promise<Uint8Array | undefined>;
  remove(blob: StoredBlob): Promise<void>;
}

export function postgresStorage(database: Database): ChunkStorage {
  return {
    async write({ id }, position, content) {
      await database.query('insert into blob_chunks values ($1, $2, $3) on conflict do nothing', [
        id,
        position,
        Buffer.from(content.buffer, content.byteOffset, content.length),
      ]);
    },
    async read({ id }, position) {
      const [chunk] = await database.query<{ content: Buffer }>(
        'select content from blob_chunks where blob_id = $1 and position = $2',
        [id, position],
      );
      return chunk?.content;
    },
    async remove({ id }) {
      await database.query('delete from blob_chunks where blob_id = $1', [id]);
    },
  };
}
