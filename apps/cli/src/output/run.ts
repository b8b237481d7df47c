import type { RunDocument, StepDocument } from '@penstock/api';
import { isFinal } from '@penstock/api/run-values';
import { printJson } from '@penstock/json';
import { EXIT_FAILED } from '../failures';
import type { Output } from './output';
import { milliseconds, paint, plain } from './text';

const MOST_OUTPUT_LINES = 60;

export function printRun(output: Output, run: RunDocument): void {
  output.result(run, () => [
    ...heading(run),
    ...(run.steps.length > 0 ? [''] : []),
    ...run.steps.flatMap(stepLines),
    ...section(
      'Index',
      Object.entries(run.index ?? {}).map(([name, value]) => `${name} = ${printJson(value)}`),
    ),
    ...section('Summary', run.summary?.split('\n') ?? []),
    ...section('Progress', progressLines(run)),
    ...section('Spend', spendLines(run)),
    ...section('Reasons', run.reasons),
    ...section('Violations', run.violations.map(ruleViolationLine)),
    ...section(
      'Last failure',
      run.lastFailure && !run.reasons.includes(run.lastFailure) ? [run.lastFailure] : [],
    ),
    ...section('Children', run.children.map(relatedLine)),
    ...section('Reruns', run.reruns.map(relatedLine)),
    ...section(
      'Timeline',
      run.timeline.map(({ at, status }) => `${at}  ${status}`),
    ),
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
  if (isFinal(run.status) && run.status !== 'SUCCEEDED') process.exitCode = EXIT_FAILED;
}

function heading(run: RunDocument): string[] {
  const status = run.errorClass ? `${run.status} (${run.errorClass})` : run.status;
  const saved = run.candidate ? `candidate ${run.candidateNumber}` : `v${run.version}`;
  const version = run.version === null ? 'draft' : saved;
  const details = [
    `run ${run.id}`,
    `trace ${run.traceId}`,
    `${run.startedAt ? `started ${run.startedAt}` : 'queued'} by ${run.startedBy}`,
    run.handler && `handler ${run.handler}${run.targetKey ? `, key ${run.targetKey}` : ''}`,
    run.subject && `subject ${run.subject.type}:${run.subject.id}`,
    run.dueAt && `due ${run.dueAt}${run.late ? ', late' : ''}`,
    run.parentId && `child of ${run.parentId}`,
    run.rerunOf && `rerun of ${run.rerunOf}`,
    run.deadLetter && `dead letter, ${run.deadLetter.toLowerCase()}`,
  ].flatMap((detail) => detail ?? []);
  const colour = run.status === 'SUCCEEDED' ? 'green' : isFinal(run.status) ? 'red' : 'yellow';
  return [
    `${paint(colour, status)}  ${run.pipelineKey} ${version}`,
    ...details.map((detail) => paint('dim', plain(detail))),
  ];
}

function ruleViolationLine({
  code,
  field,
  message,
  severity,
}: RunDocument['violations'][number]): string {
  return `${code}${field === null ? '' : ` at ${field}`}${severity === 'warning' ? ' (warning)' : ''}: ${message}`;
}

function progressLines({ progress }: RunDocument): string[] {
  if (!progress) return [];
  const { percentage, stage, message, at } = progress;
  return [[at, percentage !== null && `${percentage}%`, stage, message].filter(Boolean).join('  ')];
}

function spendLines({ cost }: RunDocument): string[] {
  const lines = (cost?.spend ?? []).map(({ service, costUsd, billing, units }) => {
    const used = Object.entries(units).map(([unit, count]) => `${count} ${unit}`);
    return `$${costUsd}  ${service}  ${[billing, ...used].join(', ')}`;
  });
  return lines.length > 1 ? [...lines, `$${cost?.totalUsd}  in all`] : lines;
}

function relatedLine({ id, pipelineKey, status }: RunDocument['children'][number]): string {
  return `${id}  ${pipelineKey}  ${status}`;
}

const MARKS = {
  SUCCEEDED: ['green', '✓'],
  FAILED: ['red', '✗'],
  RUNNING: ['yellow', '…'],
  RETRYING: ['yellow', '↻'],
} as const;

export function stepLines(step: StepDocument): string[] {
  const { nodeId, type, status, branch, error, logs, within, durationMs } = step;
  const indent = '│ '.repeat(within ? within.nodeId.split('/').length : 0);
  const [colour, mark] = MARKS[status];
  const tries = step.attempts?.length ?? 0;
  const details = [
    type,
    status === 'SUCCEEDED' || status === 'FAILED' ? milliseconds(durationMs) : status.toLowerCase(),
    ...(tries > 1 ? [`${tries} attempts`] : []),
  ];
  const name = within ? `[${within.index}] ${nodeId}` : nodeId;
  const way = branch && branch !== 'success' ? ` → ${branch}` : '';
  const notes = [...new Set([...(error ? [error] : []), ...logs])];
  return [
    `${indent}${paint(colour, mark)} ${plain(name + way)}  ${paint('dim', details.join(', '))}`,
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

/** A text's further lines go deeper, so that none can pass for an entry of its own. */
function indented(text: string): string[] {
  return text.split(/\r?\n/).map((line, index) => (index === 0 ? '  ' : '      ') + plain(line));
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : ['', paint('bold', title), ...lines.flatMap(indented)];
}
