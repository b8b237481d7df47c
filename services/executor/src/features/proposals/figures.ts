import type { EntityStanding, IngestService, RunDocument } from '@penstock/api';
import { parseOwnJson } from '@penstock/json';
import type { Peer, Trace } from '@penstock/service-kit';

const RECENT_RUNS = 200;
const RECENT_FAILURES = 20;
const RECENT_VERSIONS = 10;

type Recent = Pick<EntityStanding, 'figures' | 'failures' | 'measures'>;

/** How a pipeline has done lately. No input or output is in it, since it may go to a model's provider. */
export async function recentRuns(
  history: Peer<typeof IngestService>,
  search: { organizationId: string; pipelineId: string },
  trace: Trace,
): Promise<Recent> {
  const runs: ReturnType<typeof briefly>[] = [];
  while (runs.length < RECENT_RUNS) {
    const page = { ...search, beforeId: runs.at(-1)?.runId, limit: RECENT_RUNS - runs.length };
    const { runsJson } = await history(trace, (client, options) =>
      client.listRecords(page, options),
    );
    if (runsJson.length === 0) break;
    runs.push(...runsJson.map((json) => briefly(parseOwnJson<RunDocument>(json))));
  }

  const outcomes = new Map<string, number>();
  for (const { outcome } of runs) outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
  const durations = runs.flatMap(({ durationMs }) => durationMs ?? []).toSorted((a, b) => a - b);
  const quantile = (share: number) => durations[Math.ceil(share * durations.length) - 1] ?? null;
  const { versions } = await history(trace, (client, options) =>
    client.listMeasureTotals(search, options),
  );
  return {
    measures: versions
      .slice(0, RECENT_VERSIONS)
      .flatMap(({ version, measures }) =>
        measures.map(({ name, count, sum, mean }) => ({ version, name, count, sum, mean })),
      ),
    figures: {
      runs: runs.length,
      outcomes: Object.fromEntries(outcomes),
      p50Ms: quantile(0.5),
      p95Ms: quantile(0.95),
      since: runs.at(-1)?.at ?? null,
    },
    failures: runs
      .filter(({ outcome }) => outcome !== 'succeeded')
      .slice(0, RECENT_FAILURES)
      .map(({ outcome: _outcome, durationMs: _duration, ...failure }) => failure),
  };
}

function briefly({ id, status, errorClass, reasons, steps, startedAt, finishedAt }: RunDocument) {
  return {
    runId: id,
    at: startedAt,
    outcome: status === 'SUCCEEDED' ? 'succeeded' : (errorClass ?? 'failed'),
    durationMs:
      startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : undefined,
    errorClass,
    reasons: reasons.slice(0, 5).map((reason) => reason.slice(0, 500)),
    step: steps.findLast((step) => step.status === 'FAILED')?.nodeId ?? null,
  };
}
