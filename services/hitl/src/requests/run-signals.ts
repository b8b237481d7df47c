import { requestOutcome, unavailable } from '@penstock/api';
import { printJson } from '@penstock/json';
import { RELAY, type RelayedSignal } from '@penstock/restate';
import {
  Batcher,
  Queue,
  readConfig,
  setting,
  workOn,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import type { Stored } from './store';

/** Shorter than a job's lease. */
const TIMEOUT_MS = 4000;

/**
 * Gets each outcome to the run that waits for it, at least once, through any crash. A signal is
 * named for one step of one run, so a repeat can reach no other wait.
 */
export class Signals {
  private readonly queue: Queue;
  private readonly loop: Loop;

  constructor(context: ServiceContext, database: Database) {
    const config = readConfig(context.env, { PENSTOCK_RESTATE_INGRESS_URL: setting.baseUrl() });
    const url = `${config.PENSTOCK_RESTATE_INGRESS_URL}/restate/send/${RELAY.service}/${RELAY.handler}`;
    this.queue = new Queue(database, 'signals');
    // Each call is an invocation of its own in Restate, so the signals that are due share one.
    const batcher = new Batcher<string>((signals) => send(url, `[${signals.join()}]`));
    this.loop = workOn(this.queue, context, 'signal runs', ({ payload }) =>
      batcher.add(Buffer.from(payload).toString(), payload.length),
    );
  }

  /** Call what this gives once the transaction has committed. */
  async add(sql: EntityManager, signals: RelayedSignal[]): Promise<() => void> {
    const jobs = signals.map((each) => ({
      headers: {},
      payload: Buffer.from(JSON.stringify(each)),
    }));
    await this.queue.add(sql, jobs);
    return () => jobs.length > 0 && this.loop.wake();
  }

  close(): Promise<void> {
    return this.loop.close();
  }
}

/** What brings a closed request's outcome to the run that waits for it, if one does. */
export function outcomeSignals({
  request,
  inside: { run, sealedOutcome },
}: Stored): RelayedSignal[] {
  if (!run?.signal) return [];
  const valueJson = sealedOutcome ?? printJson(requestOutcome(request));
  return [{ invocationId: run.invocationId, name: run.signal, valueJson }];
}

async function send(url: string, body: string): Promise<void> {
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`It answered ${response.status}: ${text.slice(0, 200)}`);
  } catch (error) {
    throw unavailable('Restate did not take a signal.', error);
  }
}
