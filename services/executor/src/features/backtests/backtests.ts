import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Transport } from '@connectrpc/connect';
import {
  checkedDefinition,
  failedPrecondition,
  IngestService,
  timestampOf,
  unavailable,
  type BacktestPipelineResponse,
  type RunDocument,
} from '@penstock/api';
import { compileGraph, isUndoId, sameMeaning, type Graph } from '@penstock/graph';
import { parseOwnJson, type Json } from '@penstock/json';
import {
  parsePayload,
  peerOf,
  type Database,
  type Directory,
  type MemberCall,
  type Peer,
  type ServiceContext,
} from '@penstock/service-kit';
import { calleesOf } from '../../gate/callees';
import type { EventSpec, RunSpec } from '../../runs/store/run';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import { Undecided } from './recording';
import { replay, type Surroundings, type Version } from './replay';
import { Tally } from './tally';
import { concurrentLoopsIn } from './timing';

/** The longest that a backtest computes before other work has a turn. */
const TURN_MS = 1;
const LONGEST_REST_MS = 200;
const REPORT_EVERY_MS = 150;

export interface BacktestRequest {
  /** An id or key. */
  pipeline: string;
  definitionJson: string;
  since: Date | undefined;
  limit: number;
}

interface BacktestsDependencies {
  directory: Directory;
  catalog: Catalog;
  database: Database;
  observability: Transport;
}

/** Replays a draft over a graph's recorded runs. It holds one page of them at a time. */
export class Backtests {
  readonly history: Peer<typeof IngestService>;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: BacktestsDependencies,
  ) {
    this.history = peerOf(context, IngestService, deps.observability);
  }

  /** The counts so far, and last the result. */
  async *run(call: MemberCall, request: BacktestRequest): AsyncGenerator<BacktestPipelineResponse> {
    const {
      id: pipelineId,
      key,
      code,
    } = await this.deps.directory.pipeline(call, request.pipeline);
    // A scenario that runs its plan is a graph too.
    if (code && (await this.deps.catalog.pipelineNamed(askerOf(call), pipelineId))?.code) {
      throw failedPrecondition(`"${key}" is code, and only a graph can be backtested.`);
    }
    const { definition } = checkedDefinition(
      parsePayload(request.definitionJson, {
        field: 'definition',
        limits: this.context.settings.limits,
      }),
      this.context.settings.limits,
    );
    const draft = compileGraph(definition);
    const atGate = await this.atGate(call, key, draft);
    const surroundings = { ...(await this.surroundingsOf(call, pipelineId, definition)), atGate };
    const { organizationId } = call.caller;
    const search = {
      organizationId,
      pipelineId,
      since: request.since && timestampOf(request.since),
    };

    const tally = new Tally();
    let beforeId = '';
    let reportedAt = -Infinity;
    while (tally.total < request.limit) {
      const since = performance.now();
      const limit = request.limit - tally.total;
      const page = await this.history(call.trace, (history, options) =>
        history.listRecords({ ...search, beforeId, limit }, options),
      );
      if (page.runsJson.length === 0) break;
      tally.planned ||= page.count;
      if (performance.now() - reportedAt >= REPORT_EVERY_MS) {
        await call.confirm();
        yield tally.report({ done: false });
        reportedAt = performance.now();
      }
      beforeId = await this.replayAll(draft, page.runsJson, tally, surroundings);
      // It rests for half as long as it works, since gates and runs may need the same processors.
      await sleep(Math.min((performance.now() - since) / 2, LONGEST_REST_MS));
    }
    yield tally.report({ done: true });
  }

  async result(call: MemberCall, request: BacktestRequest): Promise<BacktestPipelineResponse> {
    for await (const report of this.run(call, request)) if (report.done) return report;
    throw new TypeError('A backtest ended without its result');
  }

  /** Gives the id of the last run. */
  private async replayAll(
    draft: Graph,
    runsJson: string[],
    tally: Tally,
    surroundings: Surroundings,
  ) {
    const runs: RunDocument[] = [];
    for (const json of runsJson) {
      await surroundings.yieldTurn();
      const run = parseOwnJson<RunDocument>(json);
      // A backtest undoes nothing.
      runs.push({ ...run, steps: run.steps.filter(({ nodeId }) => !isUndoId(nodeId)) });
    }
    const events = await this.eventsOf(runs);
    for (const run of runs) {
      try {
        tally.compare(run, await replay(draft, run, events.get(run.id), surroundings));
      } catch (error) {
        if (!(error instanceof Undecided)) throw error;
        tally.giveUp(run, error.message);
      }
    }
    return runs.at(-1)?.id ?? '';
  }

  /** History does not have `$event`. */
  private async eventsOf(runs: RunDocument[]): Promise<Map<string, EventSpec | undefined>> {
    const ids = runs.filter(({ kind }) => kind === 'DURABLE').map(({ id }) => id);
    if (ids.length === 0) return new Map();
    const rows = await this.deps.database.query<{ id: string; facts: string }>(
      'select id, facts from runs where id = any($1)',
      [ids],
    );
    return new Map(rows.map(({ id, facts }) => [id, parseOwnJson<RunSpec>(facts).event]));
  }

  private async atGate(
    call: MemberCall,
    key: string,
    graph: Graph,
  ): Promise<Surroundings['atGate']> {
    if (graph.durableNode) {
      return { refusal: `A gate cannot run "${graph.durableNode.id}", which is for durable runs` };
    }
    const found = await calleesOf(this.deps.catalog, askerOf(call), { key, graph });
    return 'fault' in found ? { refusal: `The gate ${found.fault.message}` } : found;
  }

  private async surroundingsOf(
    call: MemberCall,
    pipelineId: string,
    draft: Json,
  ): Promise<Omit<Surroundings, 'atGate'>> {
    const { catalog } = this.deps;
    const { settings, draining } = this.context;
    const asker = askerOf(call);
    const versions = new Map<number, Version | undefined>();
    let turnStartedAt = performance.now();

    async function pause(): Promise<void> {
      await nextTurn();
      call.signal().throwIfAborted();
      if (draining.aborted) throw unavailable('This replica is shutting down.');
      turnStartedAt = performance.now();
    }
    return {
      variables: (await catalog.environment(asker)).variables,
      limits: settings.limits,
      yieldTurn: () => (performance.now() - turnStartedAt < TURN_MS ? undefined : pause()),
      async calleeAt(name, version) {
        const current = await catalog.pipelineNamed(asker, name);
        return current && catalog.versionOf(asker, current.id, version);
      },
      async versionOf(number) {
        if (!versions.has(number)) {
          const found = await catalog.versionOf(asker, pipelineId, number);
          const version = found && {
            graph: found.graph,
            isDraft: sameMeaning(found.definition, draft),
            concurrentLoops: concurrentLoopsIn(found.definition),
          };
          versions.set(number, version);
        }
        return versions.get(number);
      },
    };
  }
}
