import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Probe } from 'kubernetes-types/core/v1';
import { Agent, request } from 'undici';
import { eventually } from '../eventually';
import { signalTree } from '../processes';
import { Launch, type Placement } from './container';
import { FROM_THE_NODE } from './forward';
import { partition } from './links';
import { portOf, type Manifest, type PodTemplate } from './manifests';
import { run, type Running } from './runtime';

/** A probe's period and the pause before SIGTERM are this much shorter, which only makes it harder. */
const HASTE = 5;

/** A kubelet checks no certificate, and keeps no connection. */
const kubelet = new Agent({
  connect: { rejectUnauthorized: false },
  pipelining: 0,
  ...FROM_THE_NODE,
});

/** One replica, which is probed as its manifest says. */
export class Pod {
  /** What a kubelet would have restarted it for. */
  readonly faults: string[] = [];
  isTerminating = false;
  private passesReadiness = false;
  private hasEnded = false;
  private running: Running | undefined;

  constructor(
    readonly template: PodTemplate,
    readonly placement: Placement,
    private readonly onChange: () => void,
  ) {}

  get isReady(): boolean {
    return this.passesReadiness && !this.isTerminating;
  }

  get pid(): number | undefined {
    return this.running?.child?.pid;
  }

  get log(): string {
    return this.running?.child ? readFileSync(join(this.placement.folder, 'log'), 'utf8') : '';
  }

  async start(manifests: Manifest[]): Promise<void> {
    const { template, placement } = this;
    mkdirSync(placement.folder, { recursive: true });
    this.running = await run(template, new Launch(manifests, template, placement), placement);
    void this.running.child?.ended.then((outcome) => {
      this.hasEnded = true;
      if (this.isTerminating) return;
      this.faults.push(`${placement.name} ended (${outcome}).\n${this.log.slice(-2000)}`);
    });
    void this.probe();
  }

  async ready(): Promise<void> {
    await eventually(() => {
      if (this.isReady || this.faults.length > 0) return;
      throw new Error(`${this.placement.name} is not ready.\n${this.log.slice(-4000)}`);
    });
    if (!this.isReady) throw new Error([...this.faults, this.log.slice(-4000)].join('\n'));
  }

  /** Leaves its Services, pauses, and gets SIGTERM. Says how it ended. */
  async terminate(): Promise<string | undefined> {
    this.isTerminating = true;
    this.onChange();
    await sleep(((this.template.container.lifecycle?.preStop?.sleep?.seconds ?? 0) * 1000) / HASTE);
    await this.running?.close();
    return this.running?.child?.ended;
  }

  /** As when its node is lost. */
  async kill(): Promise<void> {
    this.isTerminating = true;
    this.onChange();
    this.signal('SIGKILL');
    await this.running?.close();
  }

  async freezeFor(ms: number): Promise<void> {
    this.signal('SIGSTOP');
    await sleep(ms);
    this.signal('SIGCONT');
  }

  /** Its probes still pass, as they do when only the network between nodes has failed. */
  async cutOffFor(ms: number): Promise<void> {
    const heal = await partition({ address: this.placement.address, pid: this.pid });
    await sleep(ms);
    await heal();
  }

  private signal(signal: NodeJS.Signals): void {
    const { child, server = child } = this.running ?? {};
    if (server?.pid && !this.hasEnded) signalTree(server.pid, signal);
  }

  private async probe(): Promise<void> {
    const { startupProbe, readinessProbe, livenessProbe } = this.template.container;
    for await (const passes of this.verdicts(startupProbe)) {
      if (passes) break;
      this.faults.push(`${this.placement.name} failed its startup probe.`);
    }
    const watchLife = async () => {
      for await (const passes of this.verdicts(livenessProbe)) {
        if (!passes) this.faults.push(`${this.placement.name} failed its liveness probe.`);
      }
    };
    void watchLife();
    for await (const passes of this.verdicts(readinessProbe)) {
      if (passes === this.passesReadiness) continue;
      this.passesReadiness = passes;
      this.onChange();
    }
  }

  /** True for each success, and false once it has failed for as long as its threshold allows. */
  private async *verdicts(probe: Probe | undefined) {
    if (!probe) return;
    const { periodSeconds = 10, failureThreshold = 3 } = probe;
    for (let failures = 0; !this.isTerminating;) {
      failures = (await this.passes(probe).catch(() => false)) ? 0 : failures + 1;
      if (this.isTerminating) return;
      if (failures === 0 || failures === failureThreshold * HASTE) yield failures === 0;
      await sleep((periodSeconds * 1000) / HASTE, null, { ref: false });
    }
  }

  private async passes({ httpGet, tcpSocket, timeoutSeconds = 1 }: Probe): Promise<boolean> {
    const { address } = this.placement;
    const port = portOf(this.template, (httpGet ?? tcpSocket)?.port ?? '');
    const signal = AbortSignal.timeout(timeoutSeconds * 1000);
    if (!httpGet) {
      const socket = net.connect({ host: address, port, signal, ...FROM_THE_NODE });
      await once(socket, 'connect').finally(() => socket.destroy());
      return true;
    }
    const url = `${httpGet.scheme ?? 'http'}://${address}:${port}${httpGet.path}`;
    const { statusCode, body } = await request(url, { dispatcher: kubelet, signal });
    await body.dump();
    return statusCode < 400;
  }
}
