import {
  pipelineDocument,
  PipelineService,
  problemDocument,
  readAll,
  runDocument,
  TestService,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Command } from 'commander';
import { EXIT_FAILED } from '../failures';
import { confirm, hasTerminal } from '../input/confirm';
import { readJsonArgument } from '../input/files';
import { readGraphFile } from '../input/graph-file';
import type { Output } from '../output/output';
import { printChanged, printSaved, stateOf } from '../output/pipeline';
import { problemLine } from '../output/problems';
import { printOwnRun } from '../output/run';
import { client } from '../server';
import { addBacktestCommand } from './pipeline-backtest';
import { addCandidateCommands } from './pipeline-candidates';
import { addCheckCommand } from './pipeline-check';
import { addFileCommands, refuseFaulty } from './pipeline-files';
import { addMetricsCommand } from './pipeline-metrics';
import { addDurableCommands } from './pipeline-runs';
import { addVersionCommands } from './pipeline-versions';

const SWITCHES = [
  ['enable', { enabled: true }, 'enable a pipeline'],
  ['disable', { enabled: false }, 'disable a pipeline'],
  ['hold', { held: true }, "accept a pipeline's durable runs, but keep them queued"],
  ['release', { held: false }, 'let the runs of a held pipeline start, oldest first'],
] as const;

export function addPipelineCommands(program: Command, output: Output): void {
  const pipeline = program.command('pipeline');
  addFileCommands(pipeline, output);
  addCheckCommand(pipeline, output);
  addBacktestCommand(pipeline, output);
  addCandidateCommands(pipeline, output);

  pipeline
    .command('list')
    .description('list pipelines')
    .action(async () => {
      const pipelines = await readAll(
        client(PipelineService).listPipelines,
        (page) => page.pipelines,
      );
      output.list(
        pipelines.map(pipelineDocument),
        {
          key: ({ key }) => key,
          kind: ({ code }) => (code ? 'code' : 'graph'),
          trigger: ({ trigger, code }) => (code ? code.triggers.join(', ') || null : trigger),
          version: ({ version }) => version,
          state: (each) => (each.code?.state === 'broken' ? 'broken' : stateOf(each)),
          name: ({ name }) => name,
        },
        'There are no pipelines. Save one with: penstock pipeline save FILE',
      );
    });

  pipeline
    .command('problems')
    .description(
      'list the faults in the features folder that is being served, and exit 1 if one is an error',
    )
    .action(async () => {
      const problems = await readAll(client(PipelineService).listCodeProblems, (page) =>
        page.problems.map(problemDocument),
      );
      output.result(problems, () =>
        problems.length === 0
          ? ['There are no problems.']
          : problems.map((each) => problemLine(each)),
      );
      if (problems.some(({ warning }) => !warning)) process.exitCode = EXIT_FAILED;
    });

  pipeline
    .command('get <key>')
    .description('print a pipeline, in a form that can be saved again')
    .action(async (key: string) => {
      const found = await client(PipelineService).getPipeline({ pipeline: key });
      output.json(pipelineDocument(found.pipeline));
    });

  for (const [verb, change, description] of SWITCHES) {
    pipeline
      .command(`${verb} <key>`)
      .description(description)
      .action(async (key: string) => {
        const request = {
          pipeline: { id: key, ...change },
          updateMask: { paths: Object.keys(change) },
        };
        printSaved(output, await client(PipelineService).updatePipeline(request));
      });
  }

  pipeline
    .command('delete <key>')
    .description('delete a pipeline, with its versions and run history, and cancel its live runs')
    .option('--yes', 'do not ask first on a terminal')
    .action(async (key: string, { yes }: { yes?: true }) => {
      if (!yes && hasTerminal()) {
        await client(PipelineService).getPipeline({ pipeline: key });
        await confirm(`Delete ${key} with its versions and run history, and cancel its live runs?`);
      }
      const answer = await client(PipelineService).deletePipeline({ pipeline: key });
      printChanged(output, answer, { deleted: key }, `Deleted ${key}.`);
    });

  pipeline
    .command('test <key>')
    .description('run a graph on a sample input, without adding to its history')
    .argument('[input]', 'a JSON object, given as text, as @file, or as - for standard input', '{}')
    .option('--draft <file>', 'run this graph in place of the saved one')
    .option(
      '--mocks <json>',
      'replies to use in place of calls, as { "<node id>": { status, headers?, body? } }',
    )
    .option(
      '--send',
      'really send the gRPC calls, and the HTTP requests that may change something, if they have no mock',
    )
    .action(
      async (
        key: string,
        input: string,
        { draft, mocks, send }: { draft?: string; mocks?: string; send?: boolean },
      ) => {
        const file = draft === undefined ? undefined : refuseFaulty(await readGraphFile(draft));
        const { run } = await client(TestService).testPipeline({
          pipeline: key,
          inputJson: printJson(await readJsonArgument(input, 'The input')),
          definitionJson: file ? printJson(file.definition) : '',
          mocksJson: mocks === undefined ? '' : printJson(await readJsonArgument(mocks, '--mocks')),
          send,
        });
        printOwnRun(output, runDocument(run));
      },
    );

  addDurableCommands(pipeline, output);
  addVersionCommands(pipeline, output);
  addMetricsCommand(pipeline, output);
}
