import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Code } from '@connectrpc/connect';
import {
  BulkActionService,
  type BulkAction,
} from '@penstock/api/gen/penstock/executor/v1/bulk_actions_pb';
import { DurableRunService } from '@penstock/api/gen/penstock/executor/v1/runs_pb';
import { runDocument } from '@penstock/api/run-message';
import type { Command } from 'commander';
import { CliError } from '../failures';
import { confirm, hasTerminal } from '../input/confirm';
import { runFilterOf, withRunFilter, type RunFilterOptions } from '../input/run-filter';
import type { Output } from '../output/output';
import { counted } from '../output/text';
import { client, tolerate } from '../server';

const POLL_MS = 500;

const ACTIONS = [
  ['cancel', 'cancelRun', 'tell runs to stop at their next wait, and cancel their children'],
  ['kill', 'killRun', 'stop runs and their children at once'],
  ['pause', 'pauseRun', 'hold runs until they are resumed'],
  ['resume', 'resumeRun', 'let paused runs go on'],
] as const;

const DONE: Record<string, string> = {
  cancel: 'Cancelled',
  kill: 'Killed',
  pause: 'Paused',
  resume: 'Resumed',
};

type ActionOptions = RunFilterOptions & { all?: true; yes?: true };

export function addActionCommands(run: Command, output: Output): void {
  for (const [action, method, description] of ACTIONS) {
    withRunFilter(run.command(`${action} [ids...]`))
      .description(description)
      .option('--all', 'choose every live run')
      .option('--yes', 'act on the runs that a filter matches without asking')
      .action(async (runIds: string[], { yes, ...filters }: ActionOptions) => {
        if (runIds.length > 0 === Object.keys(filters).length > 0) {
          throw new CliError(
            'Say which runs you mean: give their ids, a filter such as --pipeline, or --all. Ids cannot be mixed with the other two.',
          );
        }
        if (runIds.length === 1) {
          const changed = runDocument(
            (await client(DurableRunService)[method]({ id: runIds[0] })).run,
          );
          return output.done(changed, `The run ${changed.id} is ${changed.status}.`);
        }
        const choice =
          runIds.length > 0 ? { runIds } : await confirmed(output, action, filters, yes);
        const request = { action, ...choice, idempotencyKey: randomUUID() };
        await follow(output, (await client(BulkActionService).startBulkAction(request)).bulkAction);
      });
  }

  run
    .command('progress <action-id>')
    .description('follow an action on many runs until it has finished')
    .action(async (id: string) => {
      await follow(output, (await client(BulkActionService).getBulkAction({ id })).bulkAction);
    });
}

/** Counts the matches, and gives a filter that leaves out any run that is accepted after the count. */
async function confirmed(output: Output, action: string, options: RunFilterOptions, yes = false) {
  const filter = runFilterOf(options);
  const dryRun = await client(BulkActionService).startBulkAction({ action, filter, dryRun: true });
  const { total = 0, createdAt } = dryRun.bulkAction ?? {};
  const matches = total === 1 ? '1 run matches.' : `${total} runs match.`;
  if (yes || total === 0) output.complain(matches);
  else if (hasTerminal()) {
    await confirm(`${matches} Do you want to ${action} ${total === 1 ? 'it' : 'them'}?`);
  } else throw new CliError(`${matches} Nothing was changed. To go ahead, add --yes.`);
  const isPast = options.until && options.until.getTime() < Date.now();
  return { filter: { ...filter, until: isPast ? filter.until : createdAt } };
}

/** The server does the work, so this may be interrupted, and it waits through an outage. */
async function follow(output: Output, first: BulkAction | undefined): Promise<void> {
  if (!first) throw new TypeError('The answer holds no action');
  const { id, action, total, skipped } = first;
  let { done } = first;
  if (done < total) {
    output.complain(`The action goes on if you leave. To come back: penstock run progress ${id}`);
  }
  while (done < total) {
    await sleep(POLL_MS);
    const reading = client(BulkActionService).getBulkAction({ id });
    const latest =
      (await reading.catch(tolerate(Code.Unavailable, Code.Aborted)))?.bulkAction?.done ?? done;
    if (latest !== done) output.progress(`${latest} of ${total}`);
    done = latest;
  }
  output.progress('');
  const rest = skipped > 0 ? ` ${skipped} more had ended, or had nothing to change.` : '';
  output.done(
    { id, action, total, done, skipped },
    `${DONE[action]} ${counted(total, 'run')}.${rest}`,
  );
}
