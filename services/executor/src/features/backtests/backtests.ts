import { setTimeout as sleep } from 'node:timers/promises';
import {
  checkedDefinition,
  failedPrecondition,
  invalidField,
  timestampOf,
  type BacktestPipelineResponse,
  type IngestService,
} from '@penstock/api';
import { compileGraph, sameMeaning, variablesReadBy } from '@penstock/graph';
import { ownMember } from '@penstock/json';
import {
  parsePayload,
  type Directory,
  type MemberCall,
  type Peer,
  type ServiceContext,
} from '@penstock/service-kit';
import { unknownName } from '@penstock/validation';
import { askerOf } from '../../shared/catalog/catalog';
import type { CompiledGraph } from '../../shared/catalog/compile';
import { replayerFor, type ReplayerDependencies } from './replayer';
import { Tally } from './tally';

const LONGEST_REST_MS = 200;
const REPORT_EVERY_MS = 150;

export interface BacktestRequest {
  /** An id or key. */
  pipeline: string;
  /** Empty to try the version in force with other variables. */
  definitionJson: string;
  variables: Record<string, string>;
  since: Date | undefined;
  limit: number;
}

export interface BacktestsDependencies extends ReplayerDependencies {
  directory: Directory;
  history: Peer<typeof IngestService>;
}

/** Replays a draft over a graph's recorded runs. It holds one page of them at a time. */
export class Backtests {
  constructor(
    private readonly context: ServiceContext,
    private readonly deps: BacktestsDependencies,
  ) {}

  /** The counts so far, and last the result. */
  async *run(call: MemberCall, request: BacktestRequest): AsyncGenerator<BacktestPipelineResponse> {
    const { directory, catalog, history } = this.deps;
    const asker = askerOf(call);
    const { organizationId, trace } = asker;
    const { id: pipelineId, key, version } = await directory.pipeline(call, request.pipeline);
    // A scenario that runs its plan is a graph too.
    const live = await catalog.versionOf(asker, pipelineId, version);
    if (!live) throw failedPrecondition(`"${key}" is code, and only a graph can be backtested.`);
    const draft = await this.draftOf(call, live, request);
    const replayAll = await replayerFor(this.context, this.deps, {
      asker,
      live,
      draft,
      signal: call.signal(),
    });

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
      const page = await history(trace, (client, options) =>
        client.listRecords({ ...search, beforeId, limit }, options),
      );
      if (page.runsJson.length === 0) break;
      tally.planned ||= page.count;
      if (performance.now() - reportedAt >= REPORT_EVERY_MS) {
        await call.confirm();
        yield tally.progress();
        reportedAt = performance.now();
      }
      for (const finding of await replayAll(page.runsJson)) {
        tally.add(finding);
        beforeId = finding.run.id;
      }
      // It rests for half as long as it works, since gates and runs may need the same processors.
      await sleep(Math.min((performance.now() - since) / 2, LONGEST_REST_MS));
    }
    yield await tally.result(async (runIds) => {
      const sums = await history(trace, (client, options) =>
        client.sumMeasures({ organizationId, runIds }, options),
      );
      return sums.measures;
    });
  }

  async result(call: MemberCall, request: BacktestRequest): Promise<BacktestPipelineResponse> {
    for await (const report of this.run(call, request)) if (report.done) return report;
    throw new TypeError('A backtest ended without its result');
  }

  /** Gives nothing if the request asks for what is in force. */
  private async draftOf(
    call: MemberCall,
    live: CompiledGraph,
    { definitionJson, variables }: BacktestRequest,
  ) {
    if (!definitionJson && Object.keys(variables).length === 0) {
      throw invalidField('definition', 'Give a definition, variables, or both.');
    }
    const { limits } = this.context.settings;
    const { definition } = definitionJson
      ? checkedDefinition(parsePayload(definitionJson, { field: 'definition', limits }), limits)
      : live;
    const graph = compileGraph(definition);
    const stored = (await this.deps.catalog.environment(askerOf(call))).variables;
    const known = [...new Set([...Object.keys(stored), ...variablesReadBy(definition)])];
    // A misspelt name would seem to change nothing. A graph that this one calls may read any name.
    const misspelt =
      graph.calls.length === 0 && Object.keys(variables).find((name) => !known.includes(name));
    if (misspelt) {
      throw invalidField(`variables.${misspelt}`, unknownName('variable', misspelt, known));
    }
    const isInForce =
      sameMeaning(definition, live.definition) &&
      Object.entries(variables).every(([name, value]) => ownMember(stored, name) === value);
    return isInForce ? undefined : { graph, variables };
  }
}
