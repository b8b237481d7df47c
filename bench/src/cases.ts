import { setTimeout as sleep } from 'node:timers/promises';
import type { Stack } from '@penstock/test-harness';
import { Client } from 'pg';
import { percentile, type OfferLoad, type SendLoad } from './h2load';

const POLL_MS = 50;
const TIMEOUT_MS = 120_000;

export interface Sample {
  perSecond: number;
  p50Ms?: number;
  p99Ms?: number;
  /** From the last answer until history had every run. */
  lagMs?: number;
  /** What each process has spent on one run. */
  processorMs?: Record<string, number>;
}

export interface Case {
  name: string;
  /** For each number in flight, how many requests warm it up and size the sample. */
  warmUps: Record<number, number>;
  /** How many times longer than usual its sample is. */
  stretch?: number;
  measure(inFlight: number, requests: number): Promise<Sample>;
}

export interface Workload {
  cases: Case[];
  /** What all its cases should have produced so far. */
  totals(): Promise<{ runs: number; spans: number }>;
  /** A measurement of another kind, which comes last. Gives a line to print. */
  afterwards?(rounds: number): Promise<string>;
}

export interface StudyDependencies {
  stack: Stack;
  send: SendLoad;
  offer: OfferLoad;
  sink: { url: string };
  /** Whether `--cases` has asked for the row of this name. */
  isWanted: (name: string) => boolean;
  rounds: number;
  minutes: number;
}

/** A measurement that is made only when asked for. It gives the rows of a table. */
export type Study = (parts: StudyDependencies) => Promise<object[]>;

export const median = (values: number[]) => percentile(values, 0.5);

/**
 * Waits until history has this many runs of some pipelines, and says how long that took. By default
 * only the successful ones count.
 */
export async function recorded(
  stack: Stack,
  pipelineIds: string | string[],
  runs: number,
  counted = 'count - failed',
): Promise<number> {
  const since = performance.now();
  const client = new Client(stack.dev.databaseUrl);
  await client.connect();
  try {
    while (performance.now() - since < TIMEOUT_MS) {
      const { rows } = await client.query<{ count: number }>(
        `select sum(${counted})::int as count from observability.rollups
         where pipeline_id = any($1) and node = ''`,
        [[pipelineIds].flat()],
      );
      if (rows[0]?.count === runs) return performance.now() - since;
      await sleep(POLL_MS);
    }
    throw new Error(`History does not have exactly ${runs} such runs`);
  } finally {
    await client.end();
  }
}
