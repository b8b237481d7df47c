import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { BlobService } from '@penstock/api';
import { blobChunks } from '@penstock/api/blobs';
import { Command } from 'commander';
import { CliError } from '../failures';
import { Output } from '../output/output';
import { counted } from '../output/text';
import { client } from '../server';

export function addBlobCommands(program: Command, output: Output): void {
  program
    .command('blob')
    .command('get <id> <file>')
    .description("save a blob as a file; its id is the blobId of the run's reference")
    .action(async (blobId: string, file: string) => {
      const blobs = client(BlobService);
      // A read that fails must leave no half of a file, and must not destroy one that was there.
      const partial = `${file}.${process.pid}.part`;
      const saved = createWriteStream(partial);
      try {
        await pipeline(
          blobChunks((position) => blobs.readBlob({ blobId, position })),
          saved,
        );
        await rename(partial, file);
      } catch (error) {
        const { syscall, code } = Object(error);
        throw syscall ? new CliError(`${file} cannot be written (${code}).`) : error;
      } finally {
        await rm(partial, { force: true });
      }
      const size = saved.bytesWritten;
      output.done({ file, size }, `Saved ${counted(size, 'byte')} as ${file}.`);
    });
}
