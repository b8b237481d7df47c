import { create } from '@bufbuild/protobuf';
import { Code, ConnectError, type Client } from '@connectrpc/connect';
import {
  settlementOf,
  WorkerSettingsSchema,
  type CodeChangePolicy,
  type Journal,
  type ListJournalsResponse,
  type WorkerService,
  type WorkerSettings,
} from '@penstock/api';
import { servedBy } from '../discovery/discover';
import { undecided, type Verdict } from '../protocol';
import type { Build } from './build';
import { HostEnded } from './host-process';

/** What is not checked by then is undecided. */
const CHECK_MS = 30_000;
/** Code outside steps does run, and may never return. */
const JOURNAL_TIMEOUT_MS = 5000;

export interface RunVerdict extends Verdict {
  runId: string;
  pipeline: string;
  /** What a deploy does to it, if it cannot be replayed. */
  action: CodeChangePolicy | null;
}

export interface Check {
  runs: RunVerdict[];
  /** False if the time was up before every live run had been listed. */
  isComplete: boolean;
}

type Workers = Client<typeof WorkerService>;

/**
 * Replays the journal of every live run against a build. No step is executed, and nothing changes.
 */
export async function checkBuild(
  build: Build,
  workers: Workers,
  signal?: AbortSignal,
): Promise<Check> {
  const giveUpAt = performance.now() + CHECK_MS;
  const leftMs = () => giveUpAt - performance.now();
  const list = (pageToken: string) =>
    workers.listJournals({ pageToken }, { signal, timeoutMs: CHECK_MS });
  const runs: RunVerdict[] = [];

  let settings = create(WorkerSettingsSchema);
  let listing: ReturnType<typeof list> | undefined = list('');
  while (listing && leftMs() > 0) {
    const page: ListJournalsResponse = await listing;
    const { journals, unread, nextPageToken } = page;
    settings = page.settings ?? settings;
    listing = nextPageToken ? list(nextPageToken) : undefined;
    // It is read while this page is played. If it fails, that is heard when it is awaited.
    listing?.catch(() => {});
    for (const journal of unread) {
      runs.push(judged(build, journal, undecided('Its journal is too large')));
    }
    for (const journal of journals) {
      signal?.throwIfAborted();
      const verdict =
        leftMs() > 0
          ? await play(build, journal, settings, leftMs())
          : undecided('It was not checked in time');
      runs.push(judged(build, journal, verdict));
    }
  }

  const isTrusted =
    !runs.some(({ action }) => action) || (await passesKnownGood(build, workers, settings));
  const doubted = {
    ...undecided('The check fails a journal that is known to be good'),
    action: null,
  };
  return {
    runs: runs.map((run) => (run.action && !isTrusted ? { ...run, ...doubted } : run)),
    isComplete: listing === undefined,
  };
}

async function play(
  build: Build,
  journal: Journal,
  settings: WorkerSettings,
  leftMs: number,
): Promise<Verdict> {
  const path = build.pathOf(journal.pipeline);
  if (!path) return undecided('Its pipeline is not served');
  try {
    const timeoutMs = Math.max(1000, Math.min(JOURNAL_TIMEOUT_MS, leftMs));
    return await build.host.ask('check', [path, journal, settings], timeoutMs);
  } catch (error) {
    if (!(error instanceof HostEnded) || !(await build.revive())) throw error;
    return undecided(`Its replay ${error.message}`);
  }
}

function judged({ catalog }: Build, journal: Journal, found: Verdict): RunVerdict {
  const { runId, pipeline, kind, handler, isChild } = journal;
  const served = servedBy(catalog).find(({ name }) => name === pipeline);
  if (found.verdict !== 'mismatch' || !served) return { runId, pipeline, ...found, action: null };
  if (served.isContested) {
    return { runId, pipeline, ...undecided("Two files take its pipeline's name"), action: null };
  }
  const isWorkflow = kind === 'workflow' && handler === 'run';
  const { action } = settlementOf(served.definition.onCodeChange, { isWorkflow, isChild });
  return { runId, pipeline, ...found, action };
}

async function passesKnownGood(
  build: Build,
  workers: Workers,
  settings: WorkerSettings,
): Promise<boolean> {
  const { journal } = await workers.getKnownGoodJournal({});
  if (!journal) throw new ConnectError('The answer holds no journal.', Code.Internal);
  return (
    (await build.host.ask('check', [null, journal, settings], JOURNAL_TIMEOUT_MS)).verdict ===
    'clean'
  );
}
