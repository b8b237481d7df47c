import { basename } from 'node:path';
import { Code, ConnectError } from '@connectrpc/connect';
import {
  DurableRunService,
  isFinal,
  OrganizationService,
  PipelineService,
  problemDocument,
  readAll,
  runDocument,
  RunStatus,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { CliError, EXIT_FAILED, EXIT_LIVE, EXIT_NOT_FOUND } from '../failures';
import { readJsonArgument } from '../input/files';
import { labelsOf, withLabelOptions, type LabelOptions } from '../input/labels';
import { idempotencyKeyOption, notEmpty } from '../input/options';
import { table, type Output } from '../output/output';
import { problemLine } from '../output/problems';
import { printOwnRun } from '../output/run';
import { plain } from '../output/text';
import { client, tolerate } from '../server';
import { endOf, withSteps } from '../waiting';

interface RunOptions extends LabelOptions {
  handler?: string;
  targetKey?: string;
  idempotencyKey?: string;
  wait?: boolean;
}

const TARGET_KEY = [
  '--target-key <key>',
  'for a code pipeline, the key of an object or the id of a workflow',
  notEmpty,
] as const;

export function addDurableCommands(pipeline: Command, output: Output): void {
  withLabelOptions(pipeline.command('run <name>'))
    .description('start a durable run')
    .argument('[input]', 'JSON, given as text, as @file, or as - for standard input', '{}')
    .option('--handler <name>', 'the handler of a code pipeline to call; the default is run')
    .option(...TARGET_KEY)
    .addOption(idempotencyKeyOption())
    .option('--wait', 'wait until the run has ended, and print it')
    .action(async (name: string, argument: string, options: RunOptions) => {
      const { handler, targetKey, idempotencyKey, wait } = options;
      const input = await readJsonArgument(argument, 'The input');
      const inputJson = printJson(input);
      const request = {
        pipeline: name,
        inputJson,
        handler,
        targetKey,
        idempotencyKey,
        wait: wait ? { seconds: 1n } : undefined,
        ...labelsOf(options),
      };
      const starting = client(DurableRunService).startRun(request);
      const started = await starting.catch((error) => blameCode(name, error));
      if (started.conflict) throw new CliError(started.conflict, EXIT_FAILED);
      const run = runDocument(started.run);
      if (started.existing) {
        output.complain(`This key has already run, as ${run.id}. Nothing was started.`);
      }
      if (!wait) return printOwnRun(output, { ...run, ...(!started.existing && { input }) });
      if (isFinal(run.status)) return printOwnRun(output, await withSteps(run));
      if (process.stderr.isTTY) output.complain(`Waiting for the run ${run.id}…`);
      printOwnRun(output, await endOf({ runId: run.id }));
    });

  pipeline
    .command('status <idempotency-key>')
    .description(
      'print the output of the run with an idempotency key; exit 3 if it has not ended, and 4 if there is no such run',
    )
    .requiredOption('--name <name>', 'the pipeline that was started')
    .option(...TARGET_KEY)
    .action(async (key: string, { name, targetKey }: { name: string; targetKey?: string }) => {
      const known = { case: 'idempotencyKey', value: key } as const;
      const asking = client(DurableRunService).waitRun({
        run: known,
        pipeline: name,
        targetKey,
        timeout: {},
      });
      const found = await asking.catch(tolerate(Code.NotFound));
      if (!found) throw new CliError(`${name} has no run with the key ${key}.`, EXIT_NOT_FOUND);

      const run = runDocument(found.run);
      if (!isFinal(run.status)) {
        output.done(run, `The run ${run.id} is ${run.status}.`);
        process.exitCode = EXIT_LIVE;
      } else if (run.status === 'SUCCEEDED' && !output.isJson) {
        output.lines(printJson(run.output, 2).split('\n').map(plain));
      } else printOwnRun(output, await withSteps(run));
    });

  pipeline
    .command('reconcile')
    .description(
      'compare the live runs in Postgres with those in Restate, and exit 1 if any differ',
    )
    .option('--apply', 'repair the runs that differ')
    .option('--all', "cover every organization, which needs the operator's key")
    .action(async ({ apply = false, all = false }: { apply?: boolean; all?: boolean }) => {
      // Only the operator may list organizations, so this refuses any other key. With such a key,
      // the comparison would silently cover just one organization.
      if (all) await client(OrganizationService, { asOperator: true }).listOrganizations({});
      const runs = client(DurableRunService, { asOperator: all });
      const { compared, ...found } = await runs.reconcileRuns({ apply });
      const differences = found.differences.map(({ $typeName: _, status, ...difference }) => ({
        ...difference,
        status: status === RunStatus.UNSPECIFIED ? null : RunStatus[status],
      }));
      output.result({ compared, differences }, () => [
        ...(differences.length === 0
          ? []
          : table(differences, {
              run: ({ runId, invocationId }) => runId || invocationId,
              ...(all && { organization: ({ organizationId }) => organizationId }),
              penstock: ({ status }) => status ?? 'not live',
              restate: ({ restateStatus }) => restateStatus,
              problem: ({ problem }) => problem,
            })),
        `Live runs compared: ${compared}. ${apply ? 'Repaired' : 'Differing'}: ${differences.length}.`,
      ]);
      if (!apply && differences.length > 0) process.exitCode = EXIT_FAILED;
    });
}

/** The server knows no pipeline whose file has never loaded, but it lists that file's faults. */
async function blameCode(name: string, error: unknown): Promise<never> {
  if (ConnectError.from(error).code !== Code.NotFound) throw error;
  const problems = await readAll(client(PipelineService).listCodeProblems, (page) =>
    page.problems.map(problemDocument),
  ).catch(tolerate(Code.PermissionDenied));
  const isOfIt = (file: string) =>
    ['.', '-'].some((next) => basename(file).startsWith(name + next));
  const fault = problems?.find(({ file, warning }) => !warning && isOfIt(file));
  throw fault ? new CliError(`The pipeline "${name}" is not served. ${problemLine(fault)}`) : error;
}
