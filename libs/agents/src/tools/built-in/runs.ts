import {
  DurableRunService,
  LISTED_KINDS,
  REPLAY_POINTS,
  runDocument,
  RunService,
  type Run,
} from '@penstock/api';
import { SEARCH_STATUSES } from '@penstock/api/run-values';
import { parsePlain } from '@penstock/json';
import { stringifyJson } from '@penstock/sdk/json';
import { z } from 'zod';
import { builtIn } from './built-in';

const ofRun = z.object({ runId: z.string().min(1) });

const oneOrSeveral = <Item extends z.ZodType>(item: Item) =>
  z.union([item, z.array(item)]).optional();

function briefly(run: Run | undefined) {
  const { id, pipelineKey, kind, status, errorClass, summary, startedAt, finishedAt } =
    runDocument(run);
  return {
    runId: id,
    pipeline: pipelineKey,
    kind,
    status,
    errorClass,
    summary,
    startedAt,
    finishedAt,
  };
}

function control(verb: 'cancel' | 'pause' | 'resume' | 'kill', description: string) {
  return builtIn({
    name: `run_${verb}`,
    description,
    permission: verb === 'kill' ? 'run:kill' : 'run:execute',
    effect: verb === 'kill' ? 'destroys' : 'changes',
    input: ofRun,
    run: async ({ runId: id }, reach) =>
      briefly((await reach.client(DurableRunService)[`${verb}Run`]({ id })).run),
  });
}

export const RUN_TOOLS = [
  builtIn({
    name: 'scenario_start',
    description: 'Starts a scenario or a graph, and does not wait for its end.',
    permission: 'run:execute',
    effect: 'changes',
    input: z.object({
      scenarioId: z.string().min(1).describe("A scenario's id, or a graph's key."),
      input: z.record(z.string(), z.unknown()).default({}),
      idempotencyKey: z
        .string()
        .min(1)
        .optional()
        .describe('A key that has been used before gives that run, and starts nothing.'),
    }),
    async run({ scenarioId: pipeline, input, idempotencyKey }, reach) {
      const { run, existing } = await reach.client(DurableRunService).startRun({
        pipeline,
        inputJson: stringifyJson(input),
        idempotencyKey: idempotencyKey ?? reach.idempotencyKey,
      });
      return { ...briefly(run), existing };
    },
  }),

  builtIn({
    name: 'run_list',
    description: 'Lists runs, the newest first.',
    permission: 'run:read',
    effect: 'reads',
    input: z.object({
      pipeline: z.string().optional().describe("A scenario's id, or a graph's key."),
      status: oneOrSeveral(z.enum(SEARCH_STATUSES)).describe(
        'A status, or a list of which a run must have one.',
      ),
      kind: oneOrSeveral(z.enum(LISTED_KINDS)).describe(
        'A kind, or a list of which a run must have one.',
      ),
      limit: z.int().min(1).max(100).default(20),
      pageToken: z.string().optional().describe('The nextPageToken of the page before.'),
    }),
    async run({ status = [], kind = [], limit: pageSize, ...search }, reach) {
      const request = { ...search, pageSize, statuses: [status].flat(), kinds: [kind].flat() };
      const { runs, nextPageToken } = await reach.client(RunService).listRuns(request);
      return { runs: runs.map(briefly), nextPageToken };
    },
  }),

  builtIn({
    name: 'run_get',
    description: 'Gives a run with its input, output and steps.',
    permission: 'run:read',
    effect: 'reads',
    input: ofRun,
    async run({ runId: id }, reach) {
      const { runJson } = await reach.client(RunService).getRun({ id, asJson: true });
      return Object(parsePlain(runJson));
    },
  }),

  control('cancel', 'Cancels a run, which may still undo what it has done.'),
  control('pause', 'Pauses a run until it is resumed.'),
  control('resume', 'Resumes a paused run.'),
  control('kill', 'Ends a run at once. Nothing that it has done is undone.'),

  builtIn({
    name: 'run_replay',
    description:
      'Runs a failed run again, without repeating the steps that it had finished. Gives the new run.',
    permission: 'run:execute',
    effect: 'changes',
    input: ofRun.extend({
      from: z
        .enum(REPLAY_POINTS)
        .optional()
        .describe('Leave it out, unless a plain replay has been refused as unsafe.'),
    }),
    mayRepeatEffects: ({ from }) => from !== undefined,
    async run({ runId: id, from }, reach) {
      const { run, existing } = await reach.client(DurableRunService).replayRun({ id, from });
      return { ...briefly(run), existing };
    },
  }),
  builtIn({
    name: 'run_reset',
    description: 'Kills a run if it is live, and starts a new one on its input. Gives the new one.',
    permission: 'run:kill',
    effect: 'destroys',
    input: ofRun,
    async run({ runId: id }, reach) {
      const { idempotencyKey } = reach;
      return briefly((await reach.client(DurableRunService).resetRun({ id, idempotencyKey })).run);
    },
  }),
];
