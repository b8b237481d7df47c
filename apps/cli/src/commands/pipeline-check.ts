import { writeFile } from 'node:fs/promises';
import { Coverage, graphsCalledBy, runSavedTest } from '@penstock/graph';
import type { Command } from 'commander';
import { CliError, EXIT_FAILED } from '../failures';
import { notEmpty } from '../input/options';
import { readTestedGraphs } from '../input/tested-graphs';
import { checkLines, junitReport, type Checked } from '../output/checks';
import type { Output } from '../output/output';

export function addCheckCommand(pipeline: Command, output: Output): void {
  pipeline
    .command('check')
    .description(
      "run graphs' saved tests with no server, show what no test reaches, and exit 1 if any fails",
    )
    .argument(
      '<path...>',
      'files or folders, as for apply; their variables and shared graphs are used',
    )
    .option('--junit <file>', 'also write the results as JUnit XML', notEmpty)
    .action(async (paths: string[], { junit }: { junit?: string }) => {
      const checked = await check(paths);
      const results = checked.flatMap(({ tests }) => tests);
      const failed = results.filter(({ failure }) => failure).length;
      const totals = { passed: results.length - failed, failed };
      output.result({ ...totals, graphs: checked }, () => [
        ...checked.flatMap(checkLines),
        `${totals.passed} passed, ${failed} failed.`,
      ]);
      if (failed > 0) process.exitCode = EXIT_FAILED;
      if (!junit) return;
      await writeFile(junit, await junitReport(checked)).catch((error: Error) => {
        throw new CliError(`Cannot write ${junit}: ${error.message}`);
      });
    });
}

async function check(paths: string[]): Promise<Checked[]> {
  const { graphs, variables } = await readTestedGraphs(paths);
  const checked: Checked[] = [];
  for (const { key, file, definition, graph, tests } of graphs.values()) {
    const { callees } = await graphsCalledBy(graph, (name) => graphs.get(name));
    const coverage = new Coverage(definition);
    const results = [];
    for (const test of tests) {
      const {
        name,
        failure = null,
        steps,
      } = await runSavedTest(graph, test, { variables, callees });
      coverage.add(steps);
      results.push({ name, failure });
    }
    checked.push({ key, file, tests: results, unreached: coverage.gaps() });
  }
  return checked;
}
