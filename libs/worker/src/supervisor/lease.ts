import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Code, ConnectError, createClient } from '@connectrpc/connect';
import {
  BUILT_IN_PIPELINES,
  Turn,
  unavailable,
  WorkerService,
  type RenewLeaseResponse,
  type WorkerSettings,
} from '@penstock/api';
import { repeat, type Loop } from '@penstock/service-kit/lifecycle/repeat';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import type { Absence } from '../protocol';
import { transportTo, type Server } from '../server';
import { activate } from './activation';
import type { Build } from './build';
import type { ConnectionRouter } from './connection-router';
import type { HostProcess } from './host-process';

const RENEW_MS = 1000;
/** While a handover is under way. */
const HURRY_MS = 50;
const CALL_TIMEOUT_MS = 3000;
/** A run that is in a longer step finishes it after the next build has begun, and does no more. */
const DRAIN_TIMEOUT_MS = 300;
const UNROUTED_WARNING_MS = 15_000;

interface Options {
  server: Server;
  replica: string;
  url: string;
  router: ConnectionRouter;
  log: Logger;
  /** The worker has other keys too. */
  isShared: boolean;
}

/** What the lease knows of the build that it is held for. */
interface LeaseState {
  build: Build;
  isEdit: boolean;
  hasServed: boolean;
  /** What its process was last told to serve. It is unset while that serves nothing for this key. */
  assigned?: { host: HostProcess; settings: WorkerSettings } | undefined;
  /** A check of it has failed, and that has been logged. */
  hasFailed?: boolean;
  checking?: AbortController | undefined;
}

/** Has one replica's build serve an organization when, and only when, the executor says that it is its turn. */
export class Lease {
  /** `routed` once Restate calls it, and `superseded` once a newer build has taken its place. */
  state: 'starting' | 'serving' | 'routed' | 'standing by' | 'superseded' = 'starting';
  /** The executor does not take its key, or its address. */
  isRefused = false;
  private readonly workers;
  private readonly loop: Loop;
  private leaseState: LeaseState | undefined;
  private isAnswering = false;
  private servingSince = 0;
  private lapse: NodeJS.Timeout | undefined;

  constructor(private readonly options: Options) {
    this.workers = createClient(WorkerService, transportTo(options.server));
    const settings = { task: 'renew the lease', log: options.log, pauseMs: RENEW_MS, retryMs: 250 };
    this.loop = repeat(settings, () => this.round());
  }

  /** Stops serving the build so far, whose process is the caller's to end, and offers another. */
  async offer(build: Build | undefined, isEdit: boolean): Promise<void> {
    const former = this.leaseState;
    this.leaseState = undefined;
    former?.checking?.abort();
    await this.stopAnswering(former, build ? 'holding' : 'refusing');
    this.state = 'starting';
    this.leaseState = build && { build, isEdit, hasServed: false };
    if (former && !build) await this.renew(former, { leaving: true }).catch(() => {});
    this.loop.wake();
  }

  async close(): Promise<void> {
    await this.loop.close();
    await this.offer(undefined, false);
  }

  private async round() {
    const { leaseState } = this;
    if (!leaseState) return 'idle';
    const sentAt = performance.now();
    const wasChecking = leaseState.checking !== undefined;
    const answer = await this.renew(leaseState, { serving: this.isAnswering || wasChecking });
    if (leaseState !== this.leaseState) return 'now';
    leaseState.isEdit = false;

    if (answer.turn === Turn.SERVE) await this.serve(leaseState, answer, sentAt);
    else {
      const wasAnswering = this.isAnswering;
      const isOutranked = answer.turn === Turn.STAND_BY;
      await this.stopAnswering(leaseState, isOutranked ? 'refusing' : 'holding');
      if (isOutranked) this.standBy(leaseState);
      if (answer.turn === Turn.CHECK && !wasChecking) this.check(leaseState);
      // The next build waits to hear that this one has stopped.
      if (wasAnswering) return 'now';
    }
    const isHandingOver =
      answer.turn === Turn.WAIT || (this.state === 'serving' && sentAt - this.servingSince < 2000);
    if (isHandingOver) await sleep(HURRY_MS);
    return isHandingOver ? 'now' : 'later';
  }

  private async renew(
    { build, isEdit, hasServed }: LeaseState,
    state: { serving?: boolean; leaving?: boolean },
  ) {
    const { replica, url } = this.options;
    const request = { replica, url, build: build.id, hasServed, reloaded: isEdit, ...state };
    try {
      const answer = await this.workers.renewLease(request, { timeoutMs: CALL_TIMEOUT_MS });
      this.isRefused = false;
      return answer;
    } catch (error) {
      const { code, rawMessage } = ConnectError.from(error);
      this.isRefused = code === Code.Unauthenticated || code === Code.PermissionDenied;
      throw code === Code.Unavailable
        ? unavailable(`${rawMessage}.`)
        : new Error(rawMessage, { cause: error });
    }
  }

  private async serve(
    leaseState: LeaseState,
    answer: RenewLeaseResponse,
    sentAt: number,
  ): Promise<void> {
    const { server, router, log, url, isShared } = this.options;
    const { build } = leaseState;
    const { host, folder } = build;
    const { settings } = answer;
    // Another organization's check may have replaced the process, and settings change too.
    const { assigned } = leaseState;
    if (settings && !(assigned?.host === host && isDeepStrictEqual(assigned.settings, settings))) {
      const paths = answer.pipelines.flatMap((name) => build.pathOf(name) ?? []);
      await host.ask('serve', [{ folder, paths, server, settings }]);
      if (leaseState !== this.leaseState) return;
      Object.assign(leaseState, { assigned: { host, settings }, hasServed: true });
    }

    clearTimeout(this.lapse);
    const leftMs = sentAt + answer.leaseMs - performance.now();
    this.lapse = setTimeout(() => void this.stopAnswering(leaseState, 'holding'), leftMs);
    if (!this.isAnswering) this.servingSince = sentAt;
    this.isAnswering = true;
    router.route(server.key, host);

    if (answer.routed && this.state !== 'routed') {
      const names = answer.pipelines.filter((name) => !BUILT_IN_PIPELINES.includes(name));
      const whom = isShared ? ` for ${settings?.organizationName}` : '';
      log.info(`Serving ${names.join(', ') || 'no pipelines'}${whom}.`);
    }
    if (
      !answer.routed &&
      this.state === 'serving' &&
      sentAt - this.servingSince > UNROUTED_WARNING_MS
    ) {
      log.warn(`Restate has not reached this worker at ${url}. Check PENSTOCK_WORKER_URL.`);
      this.servingSince = Infinity;
    }
    this.state = answer.routed ? 'routed' : 'serving';
  }

  private standBy(leaseState: LeaseState): void {
    leaseState.checking?.abort();
    const state = leaseState.hasServed ? 'superseded' : 'standing by';
    if (this.state !== state) this.options.log.info('A newer build serves, so this one stands by.');
    this.state = state;
  }

  /** It goes on beside the renewals, which keep its turn for as long as it takes. */
  private check(leaseState: LeaseState): void {
    const { replica, log } = this.options;
    const checking = new AbortController();
    leaseState.checking = checking;
    const work = async () => {
      try {
        await activate({
          build: leaseState.build,
          workers: this.workers,
          replica,
          log,
          signal: checking.signal,
        });
        leaseState.hasServed = true;
      } catch (error) {
        if (!checking.signal.aborted && !leaseState.hasFailed) {
          log.warn({ err: error }, 'Could not check the build, and will keep trying');
        }
        leaseState.hasFailed = true;
        await sleep(RENEW_MS);
      }
      leaseState.checking = undefined;
      this.loop.wake();
    };
    void work();
  }

  private async stopAnswering(leaseState: LeaseState | undefined, then: Absence): Promise<void> {
    const { router, server } = this.options;
    clearTimeout(this.lapse);
    router.route(server.key, then);
    if (!this.isAnswering) return;
    if (leaseState) leaseState.assigned = undefined;
    const draining = leaseState?.build.host.ask('release', [server.key, then]).catch(() => {});
    await Promise.race([draining, sleep(DRAIN_TIMEOUT_MS)]);
    this.isAnswering = false;
  }
}
