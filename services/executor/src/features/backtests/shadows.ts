import { create, fromJsonString, toJsonString } from '@bufbuild/protobuf';
import {
  BacktestExampleSchema,
  GetShadowReportResponseSchema,
  notFound,
  topics,
  type GetShadowReportResponse,
  type ListReviewsResponse,
  type Pipeline,
  type Shadow,
} from '@penstock/api';
import { repeat, type Directory, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { Asker } from '../../shared/catalog/catalog';
import type { BacktestsDependencies } from './backtests';
import { outcomeOf } from './comparison';
import { replayerFor, type Finding } from './replayer';
import { exampleOf, impactOf, isUnchanged } from './tally';

/** Gives a function that reads the registry's open reviews, and whether any graph has a candidate. */
export function pendingChanges(directory: Directory) {
  const cache = directory.cache<ListReviewsResponse>(16 * 1024 * 1024);
  return () =>
    cache.get(topics.reviews, undefined, (registry, options) => registry.listReviews({}, options));
}

/** Replays new runs on their graphs' candidates. History queues those runs, so a gate does nothing for it. */
export class Shadows {
  private readonly loop: Loop;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: BacktestsDependencies,
  ) {
    const pending = pendingChanges(deps.directory);
    this.loop = repeat(
      { task: 'replay runs on candidates', log: context.log, pauseMs: 500 },
      async (closing) => {
        if (!deps.database.isOpen || !(await pending()).hasCandidates) return 'idle';
        const { shadow, runsJson } = await deps.history(undefined, (client, options) =>
          client.takeShadowRuns({}, options),
        );
        if (!shadow) return 'later';
        const results = (await this.replay(shadow, runsJson, closing)).map(resultOf);
        await deps.history(undefined, (client, options) =>
          client.storeShadowResults({ shadow, results }, options),
        );
        return 'now';
      },
    );
    deps.directory.onChange(() => this.loop.nudge());
  }

  async report(
    { organizationId, trace }: Asker,
    { id: pipelineId, key, candidate }: Pipeline,
  ): Promise<GetShadowReportResponse> {
    if (!candidate) throw notFound('candidate of the pipeline', key);
    const shadow = { organizationId, pipelineId, candidateNumber: candidate.number };
    const stored = await this.deps.history(trace, (client, options) =>
      client.readShadow({ shadow }, options),
    );
    const { seen, skipped, total } = stored;
    const changes = stored.changes.filter(({ after }) => after);
    const sumOf = (groups: { count: number }[]) =>
      groups.reduce((sum, { count }) => sum + count, 0);
    const report = {
      planned: total,
      total,
      changed: sumOf(changes),
      undecided: sumOf(stored.changes) - sumOf(changes),
      changes: changes.map(({ before, after, count }) => ({ before, after, count })),
      impact: impactOf(changes),
      examples: stored.examplesJson.map((json) => fromJsonString(BacktestExampleSchema, json)),
      done: true,
    };
    return create(GetShadowReportResponseSchema, { report, seen, sampled: skipped > 0 });
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  /** It finds nothing if the graph has been deleted, and history then removes its shadow. */
  private async replay(
    shadow: Shadow,
    runsJson: string[],
    signal: AbortSignal,
  ): Promise<Finding[]> {
    const { catalog } = this.deps;
    const live = await catalog.pipelineNamed(shadow, shadow.pipelineId);
    const draft = await catalog.versionOf(shadow, shadow.pipelineId, -shadow.candidateNumber);
    if (!live || live.code || !draft) return [];
    const comparison = { asker: shadow, live, draft: { graph: draft.graph }, signal };
    return (await replayerFor(this.context, this.deps, comparison))(runsJson);
  }
}

function resultOf(finding: Finding) {
  return {
    runId: finding.run.id,
    before: outcomeOf(finding.before),
    after: 'after' in finding ? outcomeOf(finding.after) : '',
    exampleJson: isUnchanged(finding)
      ? ''
      : toJsonString(BacktestExampleSchema, exampleOf(finding)),
  };
}
