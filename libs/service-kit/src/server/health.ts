import { setTimeout as sleep } from 'node:timers/promises';
import { Code, type ConnectRouter } from '@connectrpc/connect';
import { ApiError } from '@penstock/api';
import {
  Health,
  HealthCheckResponse_ServingStatus as Status,
} from '@penstock/api/gen/health/v1/health_pb';
import type { Service } from './service';

const CHECK_TIMEOUT_MS = 1000;
const WATCH_INTERVAL_MS = 1000;

/** Whether a process can take calls, as `/readyz` and gRPC's health service tell it. */
export class Readiness {
  private readonly closing = new AbortController();

  constructor(private readonly services: Map<string, Service>) {}

  /** What stands in the way. Nothing, if the process is ready. */
  async obstacles(): Promise<string[]> {
    if (this.closing.signal.aborted) return ['shutting down'];
    const checks = [...this.services].flatMap(([name, { readiness }]) =>
      Object.entries(readiness).map(async ([dependency, check]) => {
        const timeout = sleep(CHECK_TIMEOUT_MS, false, { ref: false });
        return (await Promise.race([check(), timeout])) ? [] : [`${name} waits for ${dependency}`];
      }),
    );
    return (await Promise.all(checks)).flat();
  }

  register(router: ConnectRouter): void {
    router.service(Health, {
      check: async ({ service }) => {
        const status = await this.statusOf(service);
        if (status !== Status.SERVICE_UNKNOWN) return { status };
        throw new ApiError(Code.NotFound, 'That service is not served here.').toConnectError();
      },
      watch: ({ service }, { signal }) => this.watch(service, signal),
    });
  }

  /** Turns unready for good. */
  close(): void {
    this.closing.abort();
  }

  private async statusOf(name: string): Promise<Status> {
    const served = [...this.services.values()].flatMap(({ rpcs }) => rpcs);
    const isKnown = name === '' || served.some(({ desc }) => desc.typeName === name);
    if (!isKnown) return Status.SERVICE_UNKNOWN;
    return (await this.obstacles()).length === 0 ? Status.SERVING : Status.NOT_SERVING;
  }

  private async *watch(name: string, callerGone: AbortSignal) {
    let last: Status | undefined;
    while (!callerGone.aborted) {
      const isLastRound = this.closing.signal.aborted;
      const status = await this.statusOf(name);
      if (status !== last) yield { status };
      if (isLastRound) return;
      last = status;
      await sleep(WATCH_INTERVAL_MS);
    }
  }
}
