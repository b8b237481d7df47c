import { Code } from '@connectrpc/connect';
import { candidateDocument, pipelineFields, PipelineService } from '@penstock/api';
import { definitionJsonSchema } from '@penstock/graph';
import type { Command } from 'commander';
import { CliError, EXIT_FAILED } from '../failures';
import { readGraphFile, type GraphFile } from '../input/graph-file';
import { decimal } from '../input/options';
import { violationLine, type Output } from '../output/output';
import { candidateLines, printSaved, warningLine } from '../output/pipeline';
import { paint } from '../output/text';
import { client, tolerate } from '../server';

export function addFileCommands(pipeline: Command, output: Output): void {
  pipeline
    .command('validate <file>')
    .description('check a JSON or YAML graph, with no server')
    .action(async (path: string) => {
      const { violations, warnings } = await readGraphFile(path, { offline: true });
      const valid = violations.length === 0;
      output.result({ valid, violations, warnings }, () => [
        ...violations.map((violation) => `${paint('red', 'fault')} ${violationLine(violation)}`),
        ...warnings.map(warningLine),
        valid ? 'The graph is valid.' : 'The graph would be refused.',
      ]);
      if (!valid) process.exitCode = EXIT_FAILED;
    });

  pipeline
    .command('save <file>')
    .description('create or update a graph from a file with its key, trigger and definition')
    .option(
      '--candidate',
      "save the definition as the graph's candidate, which is not yet in force",
    )
    .option(
      '--percent <share>',
      'with --candidate, the share of subjects that really gets it',
      decimal,
    )
    .action(
      async (path: string, { candidate, percent }: { candidate?: true; percent?: number }) => {
        if (percent !== undefined && !candidate) throw new CliError('--percent needs --candidate.');
        const { pipeline: settings, definition } = refuseFaulty(await readGraphFile(path));
        if (!settings) {
          throw new CliError('The file has only a definition. Give it a key and a trigger.');
        }
        // A setting that the file does not mention stays as it is.
        const fields = pipelineFields({ ...settings, definition, held: undefined });
        if (!candidate) return printSaved(output, await save(fields));
        const { definitionJson, testsJson } = fields.values;
        const request = { pipeline: settings.key, definitionJson, testsJson, percent };
        const saved = await client(PipelineService).setCandidate(request);
        const document = { ...candidateDocument(saved.candidate), warnings: saved.warnings };
        output.result(document, () => [
          ...candidateLines(settings.key, document),
          ...saved.warnings.map(warningLine),
        ]);
      },
    );

  pipeline
    .command('schema')
    .description('print the JSON Schema of a definition, with no server')
    .action(() => output.json(definitionJsonSchema()));
}

export function refuseFaulty(file: GraphFile): GraphFile {
  if (file.violations.length === 0) return file;
  throw new CliError(file.violations.map(violationLine).join('\n'), EXIT_FAILED);
}

async function save({ values, updateMask }: ReturnType<typeof pipelineFields>) {
  const pipelines = client(PipelineService);
  const updating = pipelines.updatePipeline({ pipeline: values, updateMask });
  return (await updating.catch(tolerate(Code.NotFound))) ?? pipelines.createPipeline(values);
}
