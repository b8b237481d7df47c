import type { EntityStanding, IngestService, RunDocument } from '@penstock/api';
import { isJsonObject, parseOwnJson } from '@penstock/json';
import type { Peer, Trace } from '@penstock/service-kit';

const RECENT_RUNS = 200;
/** A role's turns are sought among this many of all roles. */
const MOST_SEARCHED = 2000;
const RECENT_FAILURES = 20;
const RECENT_VERSIONS = 10;

type Recent = Pick<EntityStanding, 'figures' | 'failures' | 'measures'>;

/** How a pipeline has done lately. No input or output is in it, since it may go to a model's provider. */
export async function recentRuns(
  history: Peer<typeof IngestService>,
  { role, ...search }: { organizationId: string; pipelineId: string; role?: string | undefined },
  trace: Trace,
): Promise<Recent> {
  const runs = await latestRuns(history, search, role, trace);
  const outcomes = new Map<string, number>();
  for (const { outcome } of runs) outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
  const durations = runs.flatMap(({ durationMs }) => durationMs ?? []).toSorted((a, b) => a - b);
  const quantile = (share: number) => durations[Math.ceil(share * durations.length) - 1] ?? null;
  const { versions } = await history(trace, (client, options) =>
    client.listMeasureTotals(search, options),
  );
  return {
    measures: (role ? [] : versions)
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

/** The reason of a turn's failure may quote what was said, so a role's turns have none. */
async function latestRuns(
  history: Peer<typeof IngestService>,
  search: { organizationId: string; pipelineId: string },
  role: string | undefined,
  trace: Trace,
) {
  const runs: ReturnType<typeof briefly>[] = [];
  let beforeId: string | undefined;
  for (let searched = 0; runs.length < RECENT_RUNS && searched < MOST_SEARCHED;) {
    const page = { ...search, beforeId, limit: role ? RECENT_RUNS : RECENT_RUNS - runs.length };
    const { runsJson } = await history(trace, (client, options) =>
      client.listRecords(page, options),
    );
    if (runsJson.length === 0) break;
    const found = runsJson.map((json) => parseOwnJson<RunDocument>(json));
    searched += found.length;
    beforeId = found.at(-1)?.id;
    for (const run of found) {
      if (!role) runs.push(briefly(run));
      else if (roleOf(run) === role) runs.push({ ...briefly(run), reasons: [], step: null });
    }
  }
  return runs.slice(0, RECENT_RUNS);
}

function roleOf({ steps }: RunDocument): unknown {
  const output = steps.find(({ type }) => type === 'model')?.output;
  return isJsonObject(output) ? output.role : undefined;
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
