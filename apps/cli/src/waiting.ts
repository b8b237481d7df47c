import { setTimeout as sleep } from 'node:timers/promises';
import { Code } from '@connectrpc/connect';
import type { RunDocument } from '@penstock/api';
import { RunService } from '@penstock/api/gen/penstock/observability/v1/runs_pb';
import { runDocument } from '@penstock/api/run-message';
import { isFinal } from '@penstock/api/run-values';
import type { Penstock } from 'penstock/client';
import { client, findServer, tolerate } from './server';

/** History has a run within two seconds, unless NATS or observability is down. */
const HISTORY_TIMEOUT_MS = 3000;
const HISTORY_POLL_MS = 100;

/** The client that other teams use, for the calls that last through outages. */
export async function lastingClient(): Promise<Penstock> {
  const { Penstock } = await import('penstock/client');
  const { url, key, organization } = findServer(false);
  return new Penstock({ url, apiKey: key, organization });
}

/** Waits for a run to end, and gives it whole. */
export async function endOf(known: Parameters<Penstock['waitRun']>[0]): Promise<RunDocument> {
  return withSteps(runDocument(await (await lastingClient()).waitRun(known)));
}

/** An ended run as history has it or, if history is behind, as it was given. */
export async function withSteps(run: RunDocument): Promise<RunDocument> {
  const giveUpAt = performance.now() + HISTORY_TIMEOUT_MS;
  while (performance.now() < giveUpAt) {
    const reading = client(RunService).getRun({ id: run.id });
    const found = await reading.catch(tolerate(Code.NotFound, Code.Unavailable));
    const recorded = found && runDocument(found.run);
    if (recorded && isWhole(recorded)) return recorded;
    await sleep(HISTORY_POLL_MS);
  }
  return run;
}

/** Large inputs and steps reach history separately, and so can arrive after the run has ended. */
function isWhole({ status, input, handler, steps }: RunDocument): boolean {
  return (
    isFinal(status) &&
    (input !== null || handler !== null) &&
    steps.every((step) => step.status === 'SUCCEEDED' || step.status === 'FAILED')
  );
}
