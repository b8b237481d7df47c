import { BlobService, invalidField } from '@penstock/api';
import { BLOB_CHUNK_BYTES, BLOB_TOO_LARGE, LARGEST_BLOB_BYTES } from '@penstock/api/blobs';
import { checked, memberService } from '@penstock/service-kit';
import { z } from 'zod';
import { Blobs } from '../features/blobs/blobs';
import { RunReader } from '../runs/store/reader';
import { origins } from './helpers/origins';

const chunkRule = z.object({
  blobId: z.uuid(),
  position: z
    .int()
    .min(0)
    .lt(LARGEST_BLOB_BYTES / BLOB_CHUNK_BYTES, BLOB_TOO_LARGE),
});

export function blobHandlers({ reader, blobs }: { reader: RunReader; blobs: Blobs }) {
  const { originOf } = origins(reader);
  const service = memberService(BlobService, {
    readBlob: ({ blobId, position }, { caller }) =>
      blobs.read(caller.organizationId, blobId, position, { isForCode: false }),

    async readRunBlob({ origin, blobId, position }, call) {
      const { run } = await originOf(call, origin);
      return blobs.read(run.organizationId, blobId, position, { isForCode: true });
    },

    async writeRunBlob(request, call) {
      const { run } = await originOf(call, request.origin);
      const { blobId, position } = checked(chunkRule, request);
      const { content, isLast } = request;
      if (isLast ? content.length > BLOB_CHUNK_BYTES : content.length !== BLOB_CHUNK_BYTES) {
        throw invalidField(
          'content',
          'A chunk has exactly 1 MiB, and only the last can have less.',
        );
      }
      await blobs.write(run, blobId, position, { content, isLast });
      return {};
    },
  });
  // A lower limit on payloads is a reason to use blobs, and must not keep their chunks out.
  return { ...service, maxRequestBytes: 2 * BLOB_CHUNK_BYTES };
}
