import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createClient } from '@connectrpc/connect';
import { createConnectTransport } from '@connectrpc/connect-node';
import { DurableRunService, FINAL_STATUSES } from '@penstock/api';
import { parsePlain, printPlain } from '@penstock/json';
import { Child, type DevFile } from '@penstock/local-stack';
import { Penstock } from 'penstock/client';

const PATIENCE_MS = 60_000;
const POLL_MS = 50;

export interface TestStackOptions {
  /** The default is `features`. */
  features?: string;
  /**
   * Replays every run from its start at every step, which shows up code that cannot be replayed.
   */
  forceReplay?: boolean;
  /** Added to this process's environment, for the stack and the pipelines. */
  env?: Record<string, string>;
}

/** A run as `GET /api/runs/:id` gives it. These are the members that tests look at most. */
export interface TestRun {
  id: string;
  status: string;
  input: unknown;
  output: unknown;
  reasons: string[];
  errorClass: string | null;
  steps: { nodeId: string; status: string; output: unknown; error: string | null }[];
  children: { id: string; pipelineKey: string; status: string }[];
  progress: { percentage: number | null; stage: string | null; message: string | null } | null;
  summary: string | null;
  cost: { totalUsd: number } | null;
}

interface Target {
  handler?: string;
  targetKey?: string;
  idempotencyKey?: string;
}

/** Starts a whole private Penstock that serves a features folder. It needs `penstock setup`. */
export async function startTestStack(options: TestStackOptions = {}): Promise<TestStack> {
  const { features = 'features', forceReplay, env } = options;
  const root = dirname(createRequire(import.meta.url).resolve('penstock/package.json'));
  const folder = mkdtempSync(join(tmpdir(), 'penstock-'));
  const args = [
    'dev',
    '--empty',
    '--port',
    '0',
    '--data',
    join(folder, 'data'),
    '--features',
    resolve(features),
  ];
  const logFile = join(folder, 'output.log');
  const child = new Child(process.execPath, [join(root, 'dist/penstock.js'), ...args], {
    name: 'penstock dev',
    // If it were killed while it stops its own children, it would leave them running.
    patienceMs: 100_000,
    env: { ...process.env, ...(forceReplay && { PENSTOCK_SUSPEND_AFTER_MS: '0' }), ...env },
    logFile,
  });
  const stop = async () => {
    await child.close();
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    const readDev = (): DevFile => JSON.parse(readFileSync(join(folder, 'data/dev.json'), 'utf8'));
    await child.ready(async () => Boolean(readDev()));
    return new TestStack(readDev().url, readDev().apiKey, stop);
  } catch (error) {
    await stop();
    throw error;
  }
}

/** A running stack. `url` and `apiKey` are an owner's, for whatever its methods do not cover. */
export class TestStack {
  private readonly client: Penstock;
  private readonly runs;

  constructor(
    readonly url: string,
    readonly apiKey: string,
    /** Stops it, and removes its data. */
    readonly close: () => Promise<void>,
  ) {
    this.client = new Penstock({ url, apiKey });
    this.runs = createClient(
      DurableRunService,
      createConnectTransport({ baseUrl: url, httpVersion: '1.1' }),
    );
  }

  /** Starts a run, and gives its id. */
  async start(pipeline: string, input: unknown = {}, target: Target = {}): Promise<string> {
    return (await this.client.startRun(pipeline, printPlain(input), target)).id;
  }

  /** Starts a run, and gives it once it has ended. */
  async run(pipeline: string, input: unknown = {}, target: Target = {}): Promise<TestRun> {
    return this.ended(await this.start(pipeline, input, target));
  }

  /** Calls a handler, such as a workflow's signal or query, and gives what it returns. */
  call<Output = unknown>(
    pipeline: string,
    handler: string,
    input: unknown = {},
    targetKey?: string,
  ): Promise<Output> {
    return this.client.callHandler(pipeline, handler, printPlain(input), { targetKey });
  }

  async resolveAwakeable(id: string, value: unknown = null): Promise<void> {
    await this.client.resolveAwakeable(id, printPlain(value));
  }

  /** Publishes an event, and gives its id. */
  publish(
    type: string,
    payload: object = {},
    about: { resources?: string[]; author?: string } = {},
  ): Promise<string> {
    return this.client.publishEvent({ type, payload, ...about });
  }

  async control(verb: 'cancel' | 'kill' | 'pause' | 'resume', runId: string): Promise<void> {
    await this.runs[`${verb}Run`]({ id: runId }, { headers: this.headers });
  }

  ended(runId: string): Promise<TestRun> {
    return this.until(runId, ({ status }) => FINAL_STATUSES.some((final) => final === status));
  }

  /** Gives a run as soon as history has it as wanted, such as with some step done. */
  async until(runId: string, isAsWanted: (run: TestRun) => unknown): Promise<TestRun> {
    const giveUpAt = performance.now() + PATIENCE_MS;
    for (;;) {
      const response = await fetch(`${this.url}/api/runs/${encodeURIComponent(runId)}`, {
        headers: this.headers,
      });
      const text = await response.text();
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the route decides the shape
      const run = parsePlain(text) as TestRun;
      if (response.ok && isAsWanted(run)) return run;
      if (performance.now() > giveUpAt) {
        throw new Error(`The run is not as wanted: ${text.slice(0, 2000)}`);
      }
      await sleep(POLL_MS);
    }
  }

  private get headers() {
    return { authorization: `Bearer ${this.apiKey}` };
  }
}
