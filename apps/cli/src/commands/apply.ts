import { join } from 'node:path';
import { ConnectError } from '@connectrpc/connect';
import { ApiError, APPLY_LIMITS, ConfigurationService } from '@penstock/api';
import { printJson } from '@penstock/json';
import { formatBytes } from '@penstock/validation';
import type { Command } from 'commander';
import { CliError, FaultyFilesError } from '../failures';
import { documentsAt, readDocuments, subfoldersOf } from '../input/folder';
import { describeApplied } from '../output/applied';
import type { Output } from '../output/output';
import { paint } from '../output/text';
import { client, clientOf, findServer } from '../server';

interface ApplyOptions {
  dryRun?: boolean;
  prune?: boolean;
  eachOrg?: string;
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
    .option(
      '--each-org <folder>',
      "for each subfolder, apply the paths and that subfolder to the organization of its name, with the operator's key",
    )
    .action(async (paths: string[], options: ApplyOptions) => {
      const { dryRun = false, prune = false, eachOrg } = options;
      if (eachOrg) return applyToEach(paths, { dryRun, prune, eachOrg }, output);
      const files = await filesAt(paths, prune, output);
      if (process.stderr.isTTY) output.complain(`Comparing ${files.length} files…`);
      const applying = client(ConfigurationService).applyConfiguration({ files, dryRun, prune });
      const { document, lines } = describeApplied(await applying.catch(blameFiles), dryRun);
      output.result(document, lines);
    });
}

/** Every organization gets a dry run first, so that a faulty file changes none of them. */
async function applyToEach(paths: string[], options: Required<ApplyOptions>, output: Output) {
  const { prune, eachOrg: folder } = options;
  const server = findServer(true);
  const organizations = subfoldersOf(folder);
  const applyTo = async (organization: string, dryRun: boolean) => {
    if (!/^[\w.-]+$/.test(organization)) {
      throw new CliError(`The folder "${organization}" does not have the name of an organization.`);
    }
    const own = join(folder, organization);
    // An empty folder stands for an organization that has only the shared files.
    const files = await filesAt(
      documentsAt(own).length > 0 ? [...paths, own] : paths,
      prune,
      output,
    );
    const service = clientOf(ConfigurationService, { ...server, organization });
    const answer = await service.applyConfiguration({ files, dryRun, prune }).catch(blameFiles);
    return { organization, ...describeApplied(answer, dryRun) };
  };

  let results: Awaited<ReturnType<typeof applyTo>>[] = [];
  const print = () =>
    output.result(
      results.map(({ organization, document }) => ({ organization, ...document })),
      () =>
        results.flatMap(({ organization, lines }) => [
          paint('bold', `== ${organization}`),
          ...lines(),
        ]),
    );
  for (const dryRun of options.dryRun ? [true] : [true, false]) {
    results = [];
    for (const organization of organizations) {
      try {
        results.push(await applyTo(organization, dryRun));
      } catch (error) {
        // A new webhook's secret is shown only once, so what has been applied is printed.
        if (!dryRun) print();
        const rest = dryRun ? 'No organization was changed.' : 'Those after it were not changed.';
        output.complain(`The apply to ${organization} has failed. ${rest}`);
        throw error;
      }
    }
  }
  print();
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
