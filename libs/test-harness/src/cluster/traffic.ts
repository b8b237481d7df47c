import type { PodTemplate } from './manifests';
import type { Network } from './network';
import { OUTSIDE, type Call } from './policies';
import { dialledSockets, socketsOf } from './sockets';

const SAMPLE_MS = 500;

export type SeenCall = Call & { from: PodTemplate; to: PodTemplate | typeof OUTSIDE };

/**
 * Who has called whom, as the kernel's table of sockets shows it. That is read at every connection
 * to a Service, and twice a second for the rest.
 */
export class Traffic {
  /** By names such as "gate > nats:4222". */
  readonly calls = new Map<string, SeenCall>();
  private known = new Set<string>();
  private readonly timer = setInterval(() => void this.sample(), SAMPLE_MS).unref();
  private latest = Promise.resolve();
  private next: Promise<void> | undefined;

  constructor(private readonly network: Network) {}

  /** Resolves once the table has been read anew. Those who ask during one reading share the next. */
  sample(): Promise<void> {
    this.next ??= this.latest.then(() => {
      this.next = undefined;
      this.latest = this.read();
      return this.latest;
    });
    return this.next;
  }

  close(): void {
    clearInterval(this.timer);
  }

  private async read(): Promise<void> {
    const dialled = await dialledSockets();
    const isNew = [...dialled.keys()].some((inode) => !this.known.has(inode));
    this.known = new Set(dialled.keys());
    if (!isNew) return;

    for (const { pid, placement, template: from } of this.network.pods) {
      for (const inode of pid ? socketsOf(pid) : []) {
        const address = dialled.get(inode);
        // No policy keeps a pod from reaching itself.
        if (!address || address.host === placement.address) continue;
        // The fakes of third parties listen on 127.0.0.1.
        const { to, port } = this.network.destination(address.host, address.port) ?? {
          to: OUTSIDE,
          port: address.port,
        };
        const name = to === OUTSIDE ? to.name : `${to.name}:${port}`;
        this.calls.set(`${from.name} > ${name}`, { from, to, port });
      }
    }
  }
}
