import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { configureTextEncoding, getTextEncoding } from '@bufbuild/protobuf/wire';

/** Sets Node up for serving. */
export function tuneRuntime(): void {
  // With Node 20's pool of 8 KiB, the text of each run would be an allocation of its own.
  Buffer.poolSize = 64 * 1024;
  useNodeTextEncoding();
  keepHeapSmall();
}

/** Protobuf's portable defaults allocate for each string, and check one by percent-encoding it. */
function useNodeTextEncoding(): void {
  configureTextEncoding({
    ...getTextEncoding(),
    encodeUtf8: (text) => Buffer.from(text),
    checkUtf8: (text) => text.isWellFormed(),
  });
}

/**
 * V8 would let the heap grow to four times what is live, and would take the objects of calls that
 * overlap for long-lived ones. With half this growth, full collections take a tenth of a busy
 * runner's time. V8 sets the heap's limit by these flags only after a full collection.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=65 --no-allocation-site-pretenuring --expose-gc');
  runInNewContext('gc()');
}
