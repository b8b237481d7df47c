import { mkdirSync } from 'node:fs';
import { ConfigurationService } from '@penstock/api';
import type { Command } from 'commander';
import { planExport } from '../export/plan';
import { addFiles, reviseFiles } from '../export/write';
import { CliError, EXIT_FAILED, FaultyFilesError } from '../failures';
import { documentsAt, readDocuments } from '../input/folder';
import type { Output } from '../output/output';
import { warningLine } from '../output/pipeline';
import { plain } from '../output/text';
import { client } from '../server';

export function addExportCommand(program: Command, output: Output): void {
  program
    .command('export')
    .argument('<folder>', 'where new files go; those that are there are brought up to date')
    .argument('[path...]', 'other places with files to bring up to date')
    .action(async (folder: string, others: string[]) => {
      const done = await exportTo(folder, others).catch((error: unknown) => {
        if (!(error instanceof Error && 'syscall' in error)) throw error;
        throw new CliError(`Cannot write to ${folder}: ${error.message}`, EXIT_FAILED);
      });
      const { created, updated, unchanged, replaced, warnings } = done;
      output.result(done, () => [
        ...created.map((path) => plain(`create ${path}`)),
        ...updated.map((path) => plain(`update ${path}`)),
        ...warnings.map(warningLine),
        ...(replaced ? [plain(`What the updated files held is in ${replaced}`)] : []),
        `Exported: ${created.length} created, ${updated.length} updated, ${unchanged} unchanged.`,
      ]);
    });
}

async function exportTo(folder: string, others: string[]) {
  const { resources } = await client(ConfigurationService).exportConfiguration({});
  mkdirSync(folder, { recursive: true });
  const found = [folder, ...others].flatMap((path) => documentsAt(path));
  const { documents, violations } = await readDocuments(found);
  if (violations.length > 0) throw new FaultyFilesError(violations);

  const { additions, revisions, unchanged, warnings } = planExport(resources, documents);
  return {
    created: addFiles(folder, additions),
    updated: revisions.map(({ path }) => path),
    unchanged,
    replaced: await reviseFiles(folder, revisions),
    warnings,
  };
}
