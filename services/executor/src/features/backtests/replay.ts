import type { RunDocument } from '@penstock/api';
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
import { differencesOf, type Ended } from './comparison';
import {
  actionKey,
  notReproduced,
  Recording,
  requestKey,
  Undecided,
  type RecordingSurroundings,
} from './recording';
import { failedLoopsOf } from './timing';

/** Where one of these is new, the run depends on an answer that nobody has given. */
const ANSWERED = new Map<Action['kind'], string>([
  ['approval', 'ask people something else'],
  ['wait-for-event', 'wait for another event'],
  ['call-pipeline', 'call a child with another input'],
  ['agent', 'ask an agent something else'],
  ['apply-order-status', 'look for another order'],
]);

/** A run that ended so was stopped by Penstock, and not by its graph. */
const INTERRUPTIONS = new Set(['unavailable', 'lost', 'cancelled']);

const NO_END = 'The recorded run was stopped before it ended';

export interface Surroundings
  extends Pick<RunOptions, 'variables' | 'limits'>, RecordingSurroundings {
  /** What the draft would call in a gate, as it is today, or else why a gate would refuse the draft. */
  atGate: { callees: Callees } | { refusal: string };
  versionOf(version: number): Promise<Version | undefined>;
}

/** A version of the graph that recorded runs have used. */
export interface Version {
  graph: Graph;
  /** It means the same as the draft. */
  isDraft: boolean;
  concurrentLoops: string[];
}

/**
 * Runs a draft on a recorded run's input, and sends nothing. It may throw `Undecided`.
 *
 * When a loop whose elements run side by side fails, how far each element has come depends on timing,
 * which a replay cannot repeat. For the run's own version, that alone is no change.
 */
export async function replay(
  draft: Graph,
  run: RunDocument,
  event: JsonObject | undefined,
  surroundings: Surroundings,
): Promise<Ended> {
  const wasStopped = INTERRUPTIONS.has(run.errorClass ?? '') && run.steps.at(-1)?.type !== 'fail';
  if (wasStopped) throw new Undecided(NO_END);
  const failedLoops = failedLoopsOf(run);
  const version =
    failedLoops.length > 0 ? await surroundings.versionOf(run.version ?? 0) : undefined;
  const loop = failedLoops.find((id) => version?.concurrentLoops.includes(id));
  if (loop === undefined) return runDraft(draft, run, event, surroundings);

  try {
    const replayed = await runDraft(draft, run, event, surroundings);
    return version?.isDraft
      ? { ...replayed, steps: run.steps, violations: run.violations }
      : replayed;
  } catch (error) {
    if (!(error instanceof Undecided)) throw error;
    if (version?.isDraft) return run;
    throw new Undecided(
      `"${loop}" failed while its elements ran side by side, so what the rest of them would get is not on record`,
    );
  }
}

async function runDraft(
  draft: Graph,
  run: RunDocument,
  event: JsonObject | undefined,
  surroundings: Surroundings,
): Promise<RunResult> {
  const { variables, limits, yieldTurn, atGate } = surroundings;
  const { id, input, startedAt } = run;
  if (!isJsonObject(input) || !startedAt) throw new Undecided(NO_END);
  const options = { id, startedAt, input, event, variables, limits };
  if (run.kind === 'GATE' && 'refusal' in atGate) return refusedAtGate(input, atGate.refusal);
  const callees = run.kind === 'GATE' && 'callees' in atGate ? atGate.callees : undefined;

  async function reconstruct(): Promise<Recording> {
    const recording = new Recording(run, surroundings);
    const graph = (await surroundings.versionOf(run.version ?? 0))?.graph;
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
        if (action.kind === 'wait' || action.kind === 'write-status') return {};
        // A quota answers as it did then. One that the run did not ask counts as unused.
        if (action.kind === 'take-quota') {
          return run.steps.some(({ type }) => type === 'quota')
            ? recall(actionKey(action))
            : undefined;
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
  const result = await runGraph(draft, { ...options, effects, onUse });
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
