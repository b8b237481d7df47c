import type { RunDocument } from '@penstock/api';
import type { Step } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { EXIT_FAILED } from '../failures';
import type { Output } from './output';
import { milliseconds, paint, plain } from './text';

const MOST_OUTPUT_LINES = 60;

export function printRun(output: Output, run: RunDocument): void {
  output.result(run, () => [
    ...heading(run),
    '',
    ...run.steps.flatMap(stepLines),
    ...section('Reasons', run.reasons),
    ...section(
      'Status entries',
      run.statusEntries.map(({ statusTag, name }) => `${statusTag}: ${name}`),
    ),
    ...section(
      'Events',
      run.emittedEvents.map(({ eventType }) => eventType),
    ),
    ...section('Output', run.status === 'SUCCEEDED' ? outputLines(run) : []),
  ]);
}

/** Prints a run that this command started, whose outcome is therefore the command's. */
export function printOwnRun(output: Output, run: RunDocument): void {
  printRun(output, run);
  if (run.status !== 'SUCCEEDED') process.exitCode = EXIT_FAILED;
}

function heading(run: RunDocument): string[] {
  const status = run.errorClass ? `${run.status} (${run.errorClass})` : run.status;
  const version = run.version === null ? 'draft' : `v${run.version}`;
  const facts = [
    `run ${run.id}`,
    `trace ${run.traceId}`,
    `started ${run.startedAt}`,
    ...(run.subject ? [`subject ${run.subject.type}:${run.subject.id}`] : []),
  ];
  return [
    `${paint(run.status === 'SUCCEEDED' ? 'green' : 'red', status)}  ${run.pipelineKey} ${version}`,
    ...facts.map((fact) => paint('dim', plain(fact))),
  ];
}

function stepLines(step: Step): string[] {
  const { nodeId, type, status, branch, error, logs, within, durationMs } = step;
  const indent = '│ '.repeat(within ? within.nodeId.split('/').length : 0);
  const mark = status === 'SUCCEEDED' ? paint('green', '✓') : paint('red', '✗');
  const name = within ? `[${within.index}] ${nodeId}` : nodeId;
  const way = branch && branch !== 'success' ? ` → ${branch}` : '';
  const notes = [...new Set([...(error ? [error] : []), ...logs])];
  return [
    `${indent}${mark} ${plain(name + way)}  ${paint('dim', `${type}, ${milliseconds(durationMs)}`)}`,
    ...notes.map((note) => `${indent}    ${plain(note)}`),
  ];
}

function outputLines(run: RunDocument): string[] {
  const lines = printJson(run.output, 2).split('\n');
  if (lines.length <= MOST_OUTPUT_LINES) return lines;
  const hidden = lines.length - MOST_OUTPUT_LINES;
  return [
    ...lines.slice(0, MOST_OUTPUT_LINES),
    `… and ${hidden} more lines. --json prints them all.`,
  ];
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0
    ? []
    : ['', paint('bold', title), ...lines.map((line) => `  ${plain(line)}`)];
}
