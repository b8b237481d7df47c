import { createHash, randomUUID } from 'node:crypto';
import {
  BLOB_CHUNK_BYTES,
  BLOB_TOO_LARGE,
  blobChunks,
  checkedChunks,
  LARGEST_BLOB_BYTES,
  type BlobRef,
} from '@penstock/api/blobs';
import { TerminalError } from '@restatedev/restate-sdk';
import { z } from 'zod';
import type { Platform } from './host';
import { fitting } from './values';

/** Bytes, text, or a stream of either, such as a file's or the body of a response. */
export type BlobContent = Uint8Array | ArrayBuffer | string | AsyncIterable<Uint8Array | string>;

/** Keeps values that are too large for a run's journal. */
export interface Blobs {
  /** Stores up to 100 MiB, and gives a small reference. Text is stored as UTF-8. */
  put(content: BlobContent): Promise<BlobRef>;
  /** Reads a whole blob. One that is gone is a `TerminalError`. */
  get(ref: BlobRef): Promise<Buffer>;
  /** Reads a blob a part at a time, so that it need not fit in memory. */
  stream(ref: BlobRef): AsyncIterable<Uint8Array>;
}

const refRule = z.object(
  { blobId: z.string(), size: z.int().min(0).max(LARGEST_BLOB_BYTES), sha256: z.string() },
  'This must be what blobs.put has given',
);

const bytesRule = z.union(
  [
    z.instanceof(Uint8Array),
    z.instanceof(ArrayBuffer).transform((buffer) => new Uint8Array(buffer)),
    z.string().transform((text) => Buffer.from(text)),
  ],
  'This must be bytes or text',
);

/** @internal */
export function bytesOf(content: unknown, what: string): Uint8Array {
  return fitting(bytesRule, content, what);
}

/** @internal */
export async function putBlob(platform: Platform, content: BlobContent): Promise<BlobRef> {
  const blobId = randomUUID();
  const hash = createHash('sha256');
  const chunk = Buffer.allocUnsafe(BLOB_CHUNK_BYTES);
  let [size, filled, position] = [0, 0, 0];
  const write = (isLast: boolean) =>
    platform.writeBlob(blobId, position++, { content: chunk.subarray(0, filled), isLast });

  for await (const part of isStream(content) ? content : [content]) {
    const bytes = bytesOf(part, "The blob's content");
    size += bytes.length;
    if (size > LARGEST_BLOB_BYTES) throw new TerminalError(BLOB_TOO_LARGE, { errorCode: 400 });
    for (let taken = 0; taken < bytes.length;) {
      // A full chunk is sent only once more has come, since it may be the last.
      if (filled === chunk.length) {
        await write(false);
        filled = 0;
      }
      const piece = bytes.subarray(taken, taken + chunk.length - filled);
      chunk.set(piece, filled);
      hash.update(piece);
      filled += piece.length;
      taken += piece.length;
    }
  }
  await write(true);
  return { blobId, size, sha256: hash.digest('hex') };
}

/** @internal */
export async function* streamBlob(platform: Platform, ref: BlobRef) {
  const valid = fitting(refRule, ref, "The blob's reference");
  const chunks = blobChunks((position) => platform.readBlob(valid.blobId, position));
  yield* checkedChunks(chunks, valid, {
    hash: createHash('sha256'),
    errorOf: (message) => new TerminalError(message),
  });
}

/** @internal */
export async function getBlob(platform: Platform, ref: BlobRef): Promise<Buffer> {
  const whole = Buffer.alloc(fitting(refRule, ref, "The blob's reference").size);
  let filled = 0;
  for await (const content of streamBlob(platform, ref)) {
    whole.set(content, filled);
    filled += content.length;
  }
  return whole;
}

function isStream(content: unknown): content is AsyncIterable<unknown> {
  return Symbol.asyncIterator in Object(content);
}
