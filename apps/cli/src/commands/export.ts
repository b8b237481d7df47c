import { mkdirSync } from 'node:fs';
import { ConfigurationService } from '@penstock/api';
import type { Command } from 'commander';
import { Attachments } from '../export/attachments';
import { planExport } from '../export/plan';
import { addedFiles, revisedFiles, writeFiles } from '../export/write';
import { CliError, EXIT_FAILED, FaultyFilesError, isSystemError } from '../failures';
import { documentsAt, readDocuments } from '../input/folder';
import type { Output } from '../output/output';
import { warningLine } from '../output/pipeline';
import { plain } from '../output/text';
import { client } from '../server';

export function addExportCommand(program: Command, output: Output): void {
  program
    .command('export')
    .argument(
      '<folder>',
      'the folder for new files; the files already in it are brought up to date',
    )
    .argument('[path...]', 'other folders or files to bring up to date')
    .action(async (folder: string, others: string[]) => {
      const done = await exportTo(folder, others).catch((error: unknown) => {
        if (!isSystemError(error)) throw error;
        throw new CliError(`Cannot write to ${folder}: ${error.message}`, EXIT_FAILED);
      });
      const { created, updated, unchanged, replaced, warnings } = done;
      output.result(done, () => [
        ...created.map((path) => plain(`create ${path}`)),
        ...updated.map((path) => plain(`update ${path}`)),
        ...warnings.map(warningLine),
        ...(replaced ? [plain(`The earlier content of the updated files is in ${replaced}`)] : []),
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

  const { additions, revisions, described, warnings } = planExport(resources, documents);
  const attachments = new Attachments(documents);
  const revised = await revisedFiles(revisions, attachments);
  const writes = [...addedFiles(folder, additions, attachments), ...revised, ...attachments.files];
  const pathsOf = (areNew: boolean) =>
    writes.flatMap(({ path, isNew }) => (isNew === areNew ? path : []));
  return {
    created: pathsOf(true),
    updated: pathsOf(false),
    unchanged: described - revised.length,
    replaced: writeFiles(folder, writes),
    warnings: [...warnings, ...attachments.warnings],
  };
}
