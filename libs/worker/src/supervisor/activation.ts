import type { Client } from '@connectrpc/connect';
import type { WorkerService } from '@penstock/api';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import { servedBy } from '../discovery/discover';
import { problemLine } from '../discovery/documents';
import type { Build } from './build';
import { checkBuild } from './check';

const DONE = { end: 'Ended', pause: 'Paused', restart: 'Restarted' };

interface Options {
  build: Build;
  workers: Client<typeof WorkerService>;
  replica: string;
  log: Logger;
  signal: AbortSignal;
}

/** Checks a build against the live runs, and has the executor act on what is found. */
export async function activate({ build, workers, replica, log, signal }: Options): Promise<void> {
  const startedAt = performance.now();
  const { runs, isComplete } = await checkBuild(build, workers, signal);
  const durationMs = Math.round(performance.now() - startedAt);
  signal.throwIfAborted();

  const { unserved, problems } = build.catalog;
  const having = (verdict: string) => runs.filter((run) => run.verdict === verdict);
  const { refusals, settled } = await workers.activateBuild({
    replica,
    build: build.id,
    catalog: {
      pipelines: servedBy(build.catalog).map(({ name, definition }) => ({
        name,
        definitionJson: JSON.stringify(definition),
      })),
      unserved,
      problems: problems.map((problem) => ({ ...problem, line: problem.line ?? 0 })),
    },
    mismatches: having('mismatch').map(({ runId, reason }) => ({
      runId,
      reason: reason.toWellFormed(),
    })),
    cleanRunIds: having('clean').map(({ runId }) => runId),
  });

  for (const refusal of refusals) log.warn(problemLine(refusal));
  for (const { runId, action, reason } of settled) {
    log.warn(`${Reflect.get(DONE, action)} the run ${runId}. ${reason}.`);
  }
  if (!isComplete) log.warn('Not every live run could be checked in time.');
  if (runs.length === 0) return;
  const counts = ['clean', 'mismatch', 'undecided'].map(
    (verdict) => `${having(verdict).length} ${verdict}`,
  );
  log.info({ durationMs }, `Checked the live runs in ${durationMs} ms: ${counts.join(', ')}.`);
}
