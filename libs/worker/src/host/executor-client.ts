import { setTimeout as sleep } from 'node:timers/promises';
import type { MessageInitShape } from '@bufbuild/protobuf';
import { createClient, type Client, type Transport } from '@connectrpc/connect';
import { BlobService } from '@penstock/api';
import {
  CodeRunService,
  type Receipt,
  type RunReportSchema,
} from '@penstock/api/gen/penstock/executor/v1/code_runs_pb';
import { HelperService } from '@penstock/api/gen/penstock/executor/v1/helpers_pb';
import { Batcher } from '@penstock/service-kit/database/batcher';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import { TerminalError } from '@restatedev/restate-sdk';
import { isRefusal, transportTo, type Server } from '../server';

const FIRST_RETRY_MS = 25;
const LONGEST_RETRY_MS = 1000;
const CUT_OFF_MS = 1000;

export type Report = MessageInitShape<typeof RunReportSchema>;

interface Sending {
  report: Report;
  receipt?: Receipt | undefined;
}

/**
 * A build's calls to the executor. Each waits out an outage, and so uses up no attempt of a step.
 */
export class ExecutorClient {
  readonly transport: Transport;
  readonly runs: Client<typeof CodeRunService>;
  readonly helpers: Client<typeof HelperService>;
  readonly blobs: Client<typeof BlobService>;
  private readonly batcher: Batcher<Sending>;
  private failingSince: number | undefined;
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(
    readonly server: Server,
    private readonly log: Logger,
  ) {
    const transport = transportTo(server);
    this.transport = transport;
    this.runs = createClient(CodeRunService, transport);
    this.helpers = createClient(HelperService, transport);
    this.blobs = createClient(BlobService, transport);
    this.batcher = new Batcher(async (batch) => {
      const reports = batch.map(({ report }) => report);
      const { receipts } = await this.persist(() => this.runs.reportRuns({ reports }));
      for (const [index, sending] of batch.entries()) sending.receipt = receipts[index];
    });
  }

  get isCutOff(): boolean {
    return performance.now() - (this.failingSince ?? Infinity) > CUT_OFF_MS;
  }

  /** Makes a call until it is answered. A refusal is a `TerminalError`. */
  async persist<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (let pauseMs = FIRST_RETRY_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_RETRY_MS)) {
      try {
        const answer = await call();
        this.failingSince = undefined;
        return answer;
      } catch (error) {
        if (isRefusal(error)) throw new TerminalError(error.rawMessage, { errorCode: 400 });
        this.failingSince ??= performance.now();
        await sleep(pauseMs, undefined, { signal });
      }
    }
  }

  /** Resolves once the report is stored, with the steps whose ends are. It never rejects. */
  async report(report: Report, bytes: number): Promise<number[]> {
    const sending: Sending = { report };
    try {
      await this.batcher.add(sending, bytes);
      while (sending.receipt?.early) {
        await sleep(FIRST_RETRY_MS);
        await this.batcher.add(sending, bytes);
      }
    } catch (error) {
      this.log.error({ err: error, run_id: report.runId }, 'A report was refused');
    }
    return sending.receipt?.ended ?? [];
  }

  /** Has `settled` wait for some work. */
  track(work: Promise<unknown>): void {
    const tracked = work.finally(() => this.underWay.delete(tracked));
    this.underWay.add(tracked);
  }

  async settled(): Promise<void> {
    while (this.underWay.size > 0) await Promise.all(this.underWay);
  }
}
