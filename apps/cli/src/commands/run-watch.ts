import type { Event, RequestOutcome, RunDocument, StepDocument } from '@penstock/api';
import { DurableRunService } from '@penstock/api/gen/penstock/executor/v1/runs_pb';
import { runDocument } from '@penstock/api/run-message';
import { isFinal } from '@penstock/api/run-values';
import { isoOf } from '@penstock/api/timestamps';
import { parseOwnJson, printJson } from '@penstock/json';
import type { Command } from 'commander';
import { list } from '../input/options';
import type { Output } from '../output/output';
import { printOwnRun, stepLines } from '../output/run';
import { paint, plain } from '../output/text';
import { client } from '../server';
import { endOf, lastingClient } from '../waiting';

interface Filter {
  pipeline?: string;
  type?: string[];
  cursor?: string;
}

export function addWatchCommand(run: Command, output: Output): void {
  run
    .command('watch [id]')
    .description('print lifecycle events as they happen; with an id, until that run has ended')
    .option('--pipeline <key>', 'only this pipeline')
    .option(
      '--type <type>',
      'only this type of event, such as pipeline:run.failed or pipeline:step.* (repeatable)',
      list,
    )
    .option('--cursor <cursor>', 'resume after this cursor; --json prints one with each event')
    .action((id: string | undefined, filter: Filter) =>
      id === undefined ? follow(output, filter) : followToEnd(output, id, filter),
    );
}

/** With `--json`, only the ended run is printed, as for `pipeline run --wait`. */
async function followToEnd(output: Output, runId: string, filter: Filter): Promise<void> {
  const known = { case: 'runId', value: runId } as const;
  const now = runDocument(
    (await client(DurableRunService).waitRun({ run: known, timeout: {} })).run,
  );
  const ended = new AbortController();
  const isQuiet = output.isJson || isFinal(now.status);
  if (!isQuiet) output.lines([`The run ${runId} is ${now.status}.`]);
  const following = isQuiet ? [] : [follow(output, { ...filter, runId }, ended.signal)];
  const ending = endOf({ runId });
  try {
    await Promise.race([ending, ...following]);
  } finally {
    ended.abort();
  }
  if (!isQuiet) output.lines(['']);
  printOwnRun(output, await ending);
}

async function follow(output: Output, filter: Filter & { runId?: string }, signal?: AbortSignal) {
  const { type: types, ...rest } = filter;
  // A reader such as `head` has had enough.
  process.stdout.once('error', () => process.exit());
  for await (const { event, cursor } of (await lastingClient()).watchEvents(
    { ...rest, types },
    { signal },
  )) {
    if (!event) continue;
    const document = { ...toEventDocument(event), cursor };
    output.lines(output.isJson ? [printJson(document)] : linesOf(document));
  }
}

function toEventDocument({ id, type, occurredAt, detail }: Event) {
  const changed = detail.case === 'runChanged' ? detail.value : undefined;
  const stepped = detail.case === 'stepsChanged' ? detail.value : undefined;
  const asked = detail.case === 'requestChanged' ? detail.value : undefined;
  return {
    id,
    type,
    occurredAt: isoOf(occurredAt),
    runId: (changed ?? stepped ?? asked)?.runId,
    run: parseOwnJson<RunDocument | null>(changed?.runJson || 'null'),
    steps: parseOwnJson<StepDocument[]>(stepped?.stepsJson || '[]'),
    ...(asked && { request: parseOwnJson<RequestOutcome>(asked.outcomeJson) }),
  };
}

function linesOf(event: ReturnType<typeof toEventDocument>): string[] {
  const { type, occurredAt, runId, run, steps, request } = event;
  const lead = paint('dim', `${occurredAt}  ${runId}`);
  if (request) return [`${lead}    ${plain(`${type}  ${request.title}  ${request.decision}`)}`];
  if (steps.length > 0) return steps.flatMap(stepLines).map((line) => `${lead}    ${line}`);
  return [`${lead}  ${plain(run ? `${run.pipelineKey}  ${summaryOf(run)}` : type)}`];
}

function summaryOf({ status, deadLetter, lastFailure, reasons }: RunDocument): string {
  if (deadLetter && deadLetter !== 'OPEN') return `dead letter ${deadLetter.toLowerCase()}`;
  return `${status}  ${lastFailure ?? reasons.at(-1) ?? ''}`.trimEnd();
}
