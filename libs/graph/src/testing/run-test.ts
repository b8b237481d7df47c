import type { Limits } from '@penstock/validation';
import type { Graph } from '../interpreter/compile';
import { runGraph } from '../interpreter/run';
import type { Callee, Effects } from '../runtime/effects';
import type { RunResult, Step } from '../runtime/result';
import { StepError } from '../runtime/step-error';
import { fullIdOf, unmetExpectations } from './expectations';
import { mockedResult, repliesOf } from './mocks';
import type { SavedTest } from './schema';

const TEST_RUN_ID = '00000000-0000-7000-8000-000000000000';

export interface TestSurroundings {
  /** The organization's, which a test's own override. */
  variables: Readonly<Record<string, string>>;
  /** The graphs that it calls, directly or not, by the names that the nodes give. */
  callees: ReadonlyMap<string, Callee>;
  limits?: Limits;
  yieldTurn?: Effects['yieldTurn'];
}

export interface TestResult {
  name: string;
  /** A whole sentence, which is unset if the test passes. */
  failure: string | undefined;
  steps: Step[];
  /** Unset if it could not run. */
  run?: RunResult;
}

/** Runs one of a graph's saved tests. It sends nothing, and runs the graphs that it calls inside itself. */
export async function runSavedTest(
  graph: Graph,
  test: SavedTest,
  surroundings: TestSurroundings,
): Promise<TestResult> {
  const { name, input, now, event, mocks = {} } = test;
  const { callees, limits, yieldTurn = () => undefined } = surroundings;
  const { replies, violations } = repliesOf(mocks, graph, callees);
  if (violations[0]) {
    return {
      name,
      failure: `The test "${name}" has a faulty mock. ${violations[0].message}`,
      steps: [],
    };
  }

  const effects: Effects = {
    yieldTurn,
    beginStep(step) {
      const id = fullIdOf(step);
      const mock = replies.get(id);
      const unmocked = (what: string) =>
        new StepError('not_sent', `A test does not ${what}. Give "${id}" a mock`);
      return {
        forElement: () => effects,
        callee: (pipeline) => (mock ? undefined : callees.get(pipeline)),
        async request({ shown }) {
          if (mock) return mock;
          throw unmocked(`send ${shown.method} ${shown.url}`);
        },
        async act(action) {
          if (mock) return mockedResult(action, mock);
          if (action.kind !== 'call-pipeline') return undefined;
          throw unmocked(`have a graph named "${action.pipeline}" to call`);
        },
        end() {},
      };
    },
  };
  const run = await runGraph(graph, {
    id: TEST_RUN_ID,
    startedAt: new Date(now ?? Date.now()).toISOString(),
    input,
    event,
    variables: { ...surroundings.variables, ...test.variables },
    limits,
    effects,
  });
  const unmet = unmetExpectations(test.expect, run);
  const failure =
    unmet.length > 0 ? `The test "${name}" ${unmet.slice(0, 5).join(', and ')}.` : undefined;
  return { name, failure, steps: run.steps, run };
}

/** Finds the graphs that a graph calls, directly or not. `find` gives nothing for code. */
export async function graphsCalledBy<Found extends Callee>(
  graph: Graph,
  find: (name: string) => Promise<Found | undefined> | Found | undefined,
) {
  const callees = new Map<string, Found>();
  const names = new Set(graph.calls.map(({ pipeline }) => pipeline));
  for (const name of names) {
    const found = await find(name);
    if (found) callees.set(name, found);
    for (const { pipeline } of found?.graph.calls ?? []) names.add(pipeline);
  }
  return { callees, isComplete: callees.size === names.size };
}
