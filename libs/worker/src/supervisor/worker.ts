import { randomUUID } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { withoutBrackets } from '@penstock/service-kit/requests/hosts';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import { problemLine } from '../discovery/documents';
import { createWorkerLog, type LogOptions } from '../log';
import type { Build } from './build';
import { ConnectionRouter } from './connection-router';
import { Lease } from './lease';
import { Loader } from './loader';

/** Longer than Restate lets a step run. */
const RELOAD_TIMEOUT_MS = 11 * 60_000;
/** As long as the services take. */
const SHUTDOWN_TIMEOUT_MS = 35_000;

export interface WorkerOptions {
  /** An absolute path. */
  folder: string;
  /** Where Penstock is. */
  serverUrl: string;
  /** One for each organization that it is to serve. */
  keys: string[];
  logging: LogOptions;
  /** Where Restate reaches it. Without one, it listens only on the address from which it reaches the server. */
  url?: string | undefined;
  /** Where it listens if it has a `url`. The default is every address. */
  host?: string | undefined;
  /** 0 for any. */
  port: number;
  /**
   * It is the local stack's, of which no two run at once. After a crash it then does not wait for
   * its own lease, and a folder that is not there yet is nothing to speak of.
   */
  isLocal?: boolean | undefined;
}

/** Serves a features folder to Restate. Its code is loaded once, however many organizations it serves. */
export class Worker {
  private readonly loader: Loader;
  private readonly retiring = new Map<Build, Promise<void>>();
  private build: Build | undefined;
  private isEmpty = false;

  private constructor(
    { folder, logging, isLocal }: WorkerOptions,
    private readonly router: ConnectionRouter,
    private readonly leases: Lease[],
    private readonly log: Logger,
  ) {
    const onBuild = (build: Build | undefined, isEdit: boolean) => {
      if (!build && (isEdit || !isLocal)) log.warn(`There are no pipelines in ${folder}.`);
      return this.replace(build, isEdit);
    };
    this.loader = new Loader({ folder, logging, log, onBuild });
  }

  static async start(options: WorkerOptions): Promise<Worker> {
    const { serverUrl, keys } = options;
    const log = createWorkerLog(options.logging);
    const host = options.url ? options.host : await addressToward(serverUrl);
    const router = new ConnectionRouter();
    const port = await router.listen(host, options.port);
    const url = options.url ?? `http://${host && isIPv6(host) ? `[${host}]` : host}:${port}`;
    const isShared = keys.length > 1;
    const leases = keys.map((key, index) => {
      const replica = options.isLocal ? 'local' : randomUUID();
      const own = isShared ? log.child({}, { msgPrefix: `Key ${index + 1}: ` }) : log;
      return new Lease({
        server: { url: serverUrl, key },
        replica,
        url,
        router,
        log: own,
        isShared,
      });
    });
    return new Worker(options, router, leases, log);
  }

  /** It has nothing to serve, or Restate is calling it. */
  get isServing(): boolean {
    return this.allAre(['routed']);
  }

  /**
   * One that stands by from its start is ready, or a rollback could never replace the newer ones.
   */
  get isReady(): boolean {
    return this.allAre(['serving', 'routed', 'standing by']);
  }

  /** Lets the steps under way finish, and leaves the rest of each run to the next worker. */
  async close(): Promise<void> {
    await this.loader.close();
    await Promise.all(this.leases.map((lease) => lease.close()));
    this.router.close();
    if (this.build) this.retire(this.build);
    await Promise.race([
      Promise.all(this.retiring.values()),
      sleep(SHUTDOWN_TIMEOUT_MS, null, { ref: false }),
    ]);
    for (const { host } of this.retiring.keys()) host.kill();
    await Promise.all(this.retiring.values());
  }

  /** One revoked key must not take the worker away from the other organizations. */
  private allAre(states: Lease['state'][]): boolean {
    const accepted = this.leases.filter(({ isRefused }) => !isRefused);
    return (
      this.isEmpty || (accepted.length > 0 && accepted.every(({ state }) => states.includes(state)))
    );
  }

  private async replace(build: Build | undefined, isEdit: boolean): Promise<void> {
    const former = this.build;
    if (former?.hasCrashed) this.log.warn("The code's process has ended, and is started again.");
    for (const problem of build?.catalog.problems ?? []) this.log.warn(problemLine(problem));
    this.build = build;
    this.isEmpty = !build;
    await Promise.all(this.leases.map((lease) => lease.offer(build, isEdit)));
    if (former) this.retire(former);
  }

  private retire(build: Build): void {
    const retiring = build.retire(RELOAD_TIMEOUT_MS).finally(() => this.retiring.delete(build));
    this.retiring.set(build, retiring);
  }
}

/** Connecting a UDP socket sends nothing, and has the system choose the way. */
async function addressToward(url: string): Promise<string> {
  const { address, family } = await lookup(withoutBrackets(new URL(url).hostname));
  const socket = createSocket(family === 6 ? 'udp6' : 'udp4');
  socket.connect(1, address);
  await once(socket, 'connect');
  const local = socket.address().address;
  socket.close();
  return local;
}
