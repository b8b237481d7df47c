import { versionRunBy, type RunDocument } from '@penstock/api';
import {
  recordedReply,
  runGraph,
  type Action,
  type Effects,
  type Graph,
  type RunOptions,
  type RunResult,
} from '@penstock/graph';
import { isJsonObject, REDACTED, type Json, type JsonObject } from '@penstock/json';
import type { Callees } from '../../gate/callees';
import type { CompiledGraph } from '../../shared/catalog/compile';
import { differencesOf, type Ended } from './comparison';
import {
  actionKey,
  notReproduced,
  Recording,
  requestKey,
  Undecided,
  type RecordingSurroundings,
} from './recording';
import { concurrentLoopsIn, failedLoopsOf } from './timing';

/** Where one of these is new, the run depends on an answer that nobody has given. */
const ANSWERED = new Map<Action['kind'], string>([
  ['approval', 'ask people something else'],
  ['wait-for-event', 'wait for another event'],
  ['call-pipeline', 'call a child with another input'],
  ['agent', 'ask an agent something else'],
  ['apply-order-status', 'look for another order'],
]);

/** Nothing that a run goes on with comes of these. */
const UNANSWERED = new Set<Action['kind']>(['wait', 'write-status', 'record-measure']);

/** A run that ended so was stopped by Penstock, and not by its graph. */
const INTERRUPTIONS = new Set(['unavailable', 'lost', 'cancelled']);

const NO_END = 'The recorded run was stopped before it ended';

export interface Surroundings
  extends Pick<RunOptions, 'variables' | 'limits'>, RecordingSurroundings {
  /** A version or a candidate of the graph that recorded runs have used. */
  versionOf(version: number): Promise<CompiledGraph | undefined>;
}

/** A graph that recorded runs are replayed on. */
export interface Draft extends Pick<RunOptions, 'variables'> {
  graph: Graph;
  /** The children that read a variable which it has a value of its own for. */
  affectedChildren: string[];
  /** What it would call in a gate, as it is today, or else why a gate would refuse it. */
  atGate: { callees: Callees } | { refusal: string };
}

/** Runs a draft on a recorded run's input, and sends nothing. It may throw `Undecided`. */
export async function replay(
  draft: Draft,
  run: RunDocument,
  event: JsonObject | undefined,
  surroundings: Surroundings,
): Promise<Ended> {
  const wasStopped = INTERRUPTIONS.has(run.errorClass ?? '') && run.steps.at(-1)?.type !== 'fail';
  if (wasStopped) throw new Undecided(NO_END);
  try {
    return await runDraft(draft, run, event, surroundings);
  } catch (error) {
    const failedLoops = error instanceof Undecided ? failedLoopsOf(run) : [];
    const version =
      failedLoops.length > 0 ? await surroundings.versionOf(versionRunBy(run)) : undefined;
    // How far each element of such a loop had come depended on timing, which a replay cannot repeat.
    const loop =
      version && concurrentLoopsIn(version.definition).find((id) => failedLoops.includes(id));
    if (!loop) throw error;
    throw new Undecided(
      `"${loop}" failed while its elements ran side by side, so what the rest of them would get is not on record`,
    );
  }
}

async function runDraft(
  { graph: draft, atGate, affectedChildren, variables: own }: Draft,
  run: RunDocument,
  event: JsonObject | undefined,
  surroundings: Surroundings,
): Promise<RunResult> {
  const { variables, limits, yieldTurn } = surroundings;
  const { id, input, startedAt } = run;
  if (!isJsonObject(input) || !startedAt) throw new Undecided(NO_END);
  const options = { id, startedAt, input, event, variables, limits };
  if (run.kind === 'GATE' && 'refusal' in atGate) return refusedAtGate(input, atGate.refusal);
  const callees = run.kind === 'GATE' && 'callees' in atGate ? atGate.callees : undefined;

  async function reconstruct(): Promise<Recording> {
    const recording = new Recording(run, surroundings);
    const graph = (await surroundings.versionOf(versionRunBy(run)))?.graph;
    const again = graph && (await runGraph(graph, { ...options, effects: recording.effects() }));
    if (!again || differencesOf(run, again).some((what) => what !== 'violations')) {
      throw notReproduced();
    }
    return recording;
  }
  // Most gates make no request, and so need none.
  let recording: Promise<Recording> | undefined;
  const recall = async (key: string) => (await (recording ??= reconstruct())).recall(key);

  const effects: Effects = {
    yieldTurn,
    beginStep: ({ nodeId }) => ({
      forElement: () => effects,
      callee: (pipeline) => callees?.get(pipeline),
      async request(call) {
        const reply = recordedReply(call, await recall(requestKey(call)));
        if (reply) return reply;
        const { method, url } = call.shown;
        throw new Undecided(
          `"${nodeId}" would make a request that is not on record: ${method} ${url}`,
        );
      },
      async act(action) {
        if (UNANSWERED.has(action.kind)) return {};
        // A quota answers as it did then. One that the run did not ask counts as unused.
        if (action.kind === 'take-quota') {
          return run.steps.some(({ type }) => type === 'quota')
            ? recall(actionKey(action))
            : undefined;
        }
        if (action.kind === 'call-pipeline' && affectedChildren.includes(action.pipeline)) {
          throw new Undecided(
            `"${nodeId}" would call a child that reads one of the changed variables`,
          );
        }
        const result = await recall(actionKey(action));
        const novelty = ANSWERED.get(action.kind);
        if (result || !novelty) return result ?? {};
        throw new Undecided(`"${nodeId}" would ${novelty}`);
      },
      end() {},
    }),
  };
  let hasUsedRedacted = false;
  const onUse = (value: Json | undefined) => (hasUsedRedacted ||= isRedacted(value));
  const result = await runGraph(draft, { ...options, variables: own, effects, onUse });
  if (hasUsedRedacted) throw new Undecided('A decision would read a value that has been redacted');
  return result;
}

function isRedacted(value: Json | undefined): boolean {
  const holdsMark = (each: Json | undefined) => typeof each === 'string' && each.includes(REDACTED);
  return Array.isArray(value) ? value.some(holdsMark) : holdsMark(value);
}

function refusedAtGate(output: JsonObject, refusal: string): RunResult {
  return {
    status: 'FAILED',
    errorClass: 'durable_only',
    reasons: [refusal],
    violations: [],
    output,
    steps: [],
    statusEntries: [],
    emittedEvents: [],
  };
}
