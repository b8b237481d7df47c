// What the executor, workers and clients agree on about blobs. The types of `penstock/sdk` include
// this file, so it imports nothing.

/** A blob travels and is stored in chunks of this size, so no process has to hold all of it. */
export const BLOB_CHUNK_BYTES = 1024 * 1024;

export const LARGEST_BLOB_BYTES = 100 * BLOB_CHUNK_BYTES;

export const BLOB_TOO_LARGE = 'A blob can have up to 100 MiB.';

/** Stands for a blob in a step's result, a run's output or an event. Journals hold this shape. */
export interface BlobRef {
  blobId: string;
  /** In bytes. */
  size: number;
  /** The SHA-256 of its content, in hex. */
  sha256: string;
}

export interface BlobChunk {
  content: Uint8Array;
  isLast: boolean;
}

/** Gives a blob's content, and asks for each chunk only when the one before it has been taken. */
export async function* blobChunks(read: (position: number) => Promise<BlobChunk>) {
  for (let position = 0; ; position++) {
    const { content, isLast } = await read(position);
    yield content;
    if (isLast) return;
  }
}

interface Checking {
  /** A new SHA-256 hash, such as Node's. */
  hash: { update(bytes: Uint8Array): unknown; digest(encoding: 'hex'): string };
  errorOf: (message: string) => Error;
}

/**
 * Passes a blob's chunks on, and fails at their end unless they have the size and the hash that its
 * reference names. It never gives more bytes than that size.
 */
export async function* checkedChunks(
  chunks: AsyncIterable<Uint8Array>,
  { blobId, size, sha256 }: BlobRef,
  { hash, errorOf }: Checking,
) {
  let read = 0;
  for await (const content of chunks) {
    read += content.length;
    if (read > size) break;
    hash.update(content);
    yield content;
  }
  if (read === size && hash.digest('hex') === sha256) return;
  throw errorOf(`The blob ${blobId} does not have the content that its reference names`);
}
