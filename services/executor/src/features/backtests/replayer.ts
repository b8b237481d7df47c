import { setImmediate as nextTurn } from 'node:timers/promises';
import { unavailable, versionRunBy, type RunDocument } from '@penstock/api';
import { graphsCalledBy, isUndoId, type Graph } from '@penstock/graph';
import { parseOwnJson } from '@penstock/json';
import type { Database, ServiceContext } from '@penstock/service-kit';
import { calleesOf } from '../../gate/callees';
import type { EventSpec, RunSpec } from '../../runs/store/run';
import type { Asker, Catalog } from '../../shared/catalog/catalog';
import type { CompiledGraph } from '../../shared/catalog/compile';
import type { Ended } from './comparison';
import { Undecided } from './recording';
import { replay, type Draft, type Surroundings } from './replay';

/** The longest that replays compute before other work has a turn. */
const TURN_MS = 1;

/** How a recorded run ends under the version in force, and under a draft or else why that is not known. */
export type Finding = { run: RunDocument; before: Ended } & (
  { after: Ended } | { undecided: string }
);

export interface ReplayerDependencies {
  catalog: Catalog;
  database: Database;
}

interface Comparison {
  asker: Asker;
  live: CompiledGraph;
  /** Unset if it is the version in force, with the same variables. */
  draft: { graph: Graph; variables?: Record<string, string> } | undefined;
  signal: AbortSignal;
}

/** Gives a function that replays a page of records on the version in force and on a draft. */
export async function replayerFor(
  context: ServiceContext,
  { catalog, database }: ReplayerDependencies,
  { asker, live, draft, signal }: Comparison,
) {
  const { variables } = await catalog.environment(asker);
  const surroundings: Surroundings = {
    variables,
    limits: context.settings.limits,
    yieldTurn: turnTaker(context, signal),
    versionOf: (number) => catalog.versionOf(asker, live.id, number),
    async calleeAt(name, version) {
      const current = await catalog.pipelineNamed(asker, name);
      return current && catalog.versionOf(asker, current.id, version);
    },
  };
  const prepared = async (graph: Graph, own?: Record<string, string>): Promise<Draft> => ({
    graph,
    variables: { ...variables, ...own },
    affectedChildren: own
      ? await childrenThatRead(
          catalog,
          asker,
          graph,
          Object.keys(own).filter((name) => own[name] !== variables[name]),
        )
      : [],
    atGate: await atGate(catalog, asker, { key: live.key, graph }),
  });
  const [inForce, tried] = [
    await prepared(live.graph),
    draft && (await prepared(draft.graph, draft.variables)),
  ];

  async function compare(run: RunDocument, event: EventSpec | undefined): Promise<Finding> {
    if (!tried) return { run, before: run, after: run };
    // Nothing that the version in force reads can have changed since such a run.
    const isAsRecorded = versionRunBy(run) === live.version && live.variableNames.length === 0;
    let before: Ended = run;
    try {
      before = await replay(inForce, run, event, surroundings).catch((error: unknown) => {
        if (isAsRecorded && error instanceof Undecided) return run;
        throw error;
      });
      return { run, before, after: await replay(tried, run, event, surroundings) };
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      return { run, before, undecided: error.message };
    }
  }

  return async (runsJson: string[]): Promise<Finding[]> => {
    const runs: RunDocument[] = [];
    for (const json of runsJson) {
      await surroundings.yieldTurn();
      const run = parseOwnJson<RunDocument>(json);
      // A replay undoes nothing.
      runs.push({ ...run, steps: run.steps.filter(({ nodeId }) => !isUndoId(nodeId)) });
    }
    const events = await eventsOf(database, runs);
    const findings = [];
    for (const run of runs) findings.push(await compare(run, events.get(run.id)));
    return findings;
  };
}

/** History does not have `$event`. */
async function eventsOf(database: Database, runs: RunDocument[]) {
  const ids = runs.filter(({ kind }) => kind === 'DURABLE').map(({ id }) => id);
  const rows =
    ids.length > 0
      ? await database.query<{ id: string; facts: string }>(
          'select id, facts from runs where id = any($1)',
          [ids],
        )
      : [];
  return new Map(rows.map(({ id, facts }) => [id, parseOwnJson<RunSpec>(facts).event]));
}

async function atGate(
  catalog: Catalog,
  asker: Asker,
  caller: { key: string; graph: Graph },
): Promise<Draft['atGate']> {
  const { durableNode } = caller.graph;
  if (durableNode) {
    return { refusal: `A gate cannot run "${durableNode.id}", which is for durable runs` };
  }
  const found = await calleesOf(catalog, asker, caller);
  return 'fault' in found ? { refusal: `The gate ${found.fault.message}` } : found;
}

/** The graphs that a graph calls which read one of these variables, or call one that does. */
async function childrenThatRead(catalog: Catalog, asker: Asker, graph: Graph, variables: string[]) {
  const find = async (name: string) => {
    const found = await catalog.pipelineNamed(asker, name);
    return found?.code ? undefined : found;
  };
  const children = [];
  for (const { pipeline } of graph.calls) {
    const child = await find(pipeline);
    const below = child
      ? [child, ...(await graphsCalledBy(child.graph, find)).callees.values()]
      : [];
    if (below.some(({ variableNames }) => variableNames.some((name) => variables.includes(name)))) {
      children.push(pipeline);
    }
  }
  return children;
}

function turnTaker({ draining }: ServiceContext, signal: AbortSignal) {
  let turnStartedAt = performance.now();
  async function pause(): Promise<void> {
    await nextTurn();
    signal.throwIfAborted();
    if (draining.aborted) throw unavailable('This replica is shutting down.');
    turnStartedAt = performance.now();
  }
  return () => (performance.now() - turnStartedAt < TURN_MS ? undefined : pause());
}
