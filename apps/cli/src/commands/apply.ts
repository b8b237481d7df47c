import { ConnectError } from '@connectrpc/connect';
import { ApiError, APPLY_LIMITS, ConfigurationService } from '@penstock/api';
import { printJson } from '@penstock/json';
import { formatBytes } from '@penstock/validation';
import type { Command } from 'commander';
import { CliError, FaultyFilesError } from '../failures';
import { documentsAt, readDocuments } from '../input/folder';
import { printApplied } from '../output/applied';
import type { Output } from '../output/output';
import { client } from '../server';

interface ApplyOptions {
  dryRun?: boolean;
  prune?: boolean;
}

/** What the request adds to a file's path and content, at most. */
const BYTES_AROUND_A_FILE = 16;

export function addApplyCommand(program: Command, output: Output): void {
  program
    .command('apply')
    .argument(
      '<path...>',
      'folders or files of graphs, schedules, webhooks, connections and variables',
    )
    .option('--dry-run', 'check everything and show the diff, but change nothing')
    .option('--prune', 'disable the graphs, schedules and webhooks that have no file')
    .action(async (paths: string[], { dryRun = false, prune = false }: ApplyOptions) => {
      const files = await filesAt(paths, prune, output);
      if (process.stderr.isTTY) output.complain(`Comparing ${files.length} files…`);
      const applying = client(ConfigurationService).applyConfiguration({ files, dryRun, prune });
      printApplied(output, await applying.catch(blameFiles), dryRun);
    });
}

async function filesAt(paths: string[], prune: boolean, output: Output) {
  const found = paths.flatMap((path) => {
    const below = documentsAt(path);
    if (below.length > 0) return below;
    const complaint = `There is no JSON or YAML file in ${path}`;
    if (prune) throw new CliError(`${complaint}, so --prune would disable all that it had.`);
    output.complain(`${complaint}.`);
    return [];
  });
  if (found.length > APPLY_LIMITS.resources) {
    throw new CliError(`One apply takes at most ${APPLY_LIMITS.resources} files.`);
  }

  const { documents, violations } = await readDocuments(found);
  if (violations.length > 0) throw new FaultyFilesError(violations);
  const files = documents.map(({ path, content }) => ({ path, contentJson: printJson(content) }));
  const bytes = files.reduce(
    (sum, { path, contentJson }) =>
      sum + Buffer.byteLength(path + contentJson) + BYTES_AROUND_A_FILE,
    0,
  );
  if (bytes > APPLY_LIMITS.bytes) {
    throw new CliError(`One apply takes at most ${formatBytes(APPLY_LIMITS.bytes)}.`);
  }
  return files;
}

function blameFiles(error: unknown): never {
  const violations = ApiError.received(ConnectError.from(error))?.violations ?? [];
  throw violations.some(({ path }) => path !== '') ? new FaultyFilesError(violations) : error;
}
