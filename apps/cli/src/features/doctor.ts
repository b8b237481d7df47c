import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { examine, type Check } from '@penstock/worker';
import { CliError, EXIT_FAILED } from '../failures';
import { table, type Output } from '../output/output';
import { problemLine } from '../output/problems';
import { counted } from '../output/text';
import { findServer } from '../server';

export interface DoctorOptions {
  check: 'pipelines' | 'replay';
  features: string;
}

export async function doctor(
  { check: asked, features }: DoctorOptions,
  output: Output,
): Promise<void> {
  if (!statSync(features, { throwIfNoEntry: false })?.isDirectory()) {
    throw new CliError(
      `There is no folder ${features}. Name one with --features, or run: penstock init`,
    );
  }
  const server = asked === 'replay' ? findServer(false) : undefined;
  const { catalog, check } = await examine(resolve(features), server);
  const { problems } = catalog;
  const pipelines = catalog.pipelines.map(({ name, definition: { kind, scenario, file } }) => ({
    name,
    kind,
    scenario,
    file,
  }));
  const errors = problems.filter(({ warning }) => !warning).length;
  const replay = check && { runs: check.runs, complete: check.isComplete };

  output.result({ pipelines, problems, ...replay }, () => [
    ...problems.map((problem) => problemLine(problem, features)),
    `${counted(pipelines.length, 'pipeline')} can be served, with ${counted(errors, 'error')} and ` +
      `${counted(problems.length - errors, 'warning')}.`,
    ...(check ? checkLines(check) : []),
  ]);
  if (errors > 0 || check?.runs.some(({ verdict }) => verdict === 'mismatch')) {
    process.exitCode = EXIT_FAILED;
  }
}

function checkLines({ runs, isComplete }: Check): string[] {
  const having = (verdict: string) => runs.filter((run) => run.verdict === verdict);
  const listed = [...having('mismatch'), ...having('undecided')];
  const rows = table(listed, {
    run: ({ runId }) => runId,
    pipeline: ({ pipeline }) => pipeline,
    verdict: ({ verdict }) => (verdict === 'mismatch' ? 'cannot replay' : verdict),
    'a deploy would': ({ action }) => (action ? `${action} it` : 'leave it'),
    reason: ({ reason }) => reason,
  });
  return [
    ...(listed.length > 0 ? ['', ...rows, ''] : []),
    `Of ${counted(runs.length, 'live run')}, ${having('clean').length} can replay, ` +
      `${having('mismatch').length} cannot and ${having('undecided').length} are undecided.`,
    ...(isComplete ? [] : ['There are more, which could not be checked in time.']),
  ];
}
