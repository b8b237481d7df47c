import { writeFileSync } from 'node:fs';
import { Closers } from '@penstock/service-kit';
import type { Service } from 'kubernetes-types/core/v1';
import { forward } from './forward';
import { portOf, selects, type PodTemplate } from './manifests';
import type { Pod } from './pod';
import { WORKSPACE } from './workspace';

/** The hosts file keeps one length, so that it can be written over while others read it. */
const HOSTS_BYTES = 16_384;

export function namesOf({ metadata }: Service, prefix = ''): string[] {
  const { name, namespace } = metadata ?? {};
  return [`${prefix}${name}`, `${prefix}${name}.${namespace}.svc.cluster.local`];
}

/** Services and their names. A pod has an address in 127.1.0.0/24, and a Service in 127.2.0.0/24. */
export class Network {
  readonly pods = new Set<Pod>();
  private readonly services = new Map<string, Service>();
  private readonly closers = new Closers();
  private turn = 0;

  /** A connection to a Service is held until `onConnection` is done. */
  constructor(private readonly onConnection: () => Promise<void>) {}

  async add(service: Service): Promise<void> {
    const host = `127.2.0.${this.services.size + 1}`;
    this.services.set(host, service);
    if (isHeadless(service)) return;
    for (const { port, targetPort = port } of service.spec?.ports ?? []) {
      const pick = async () => {
        await this.onConnection();
        const ready = this.endpointsOf(service);
        const pod = ready[this.turn++ % ready.length];
        return pod && { host: pod.placement.address, port: portOf(pod.template, targetPort) };
      };
      this.closers.add(await forward({ host, port }, pick));
    }
  }

  /** Makes each name resolve as the cluster's DNS would. */
  publish(): void {
    const lines = [...this.services].flatMap(([host, service]) => {
      if (!isHeadless(service)) return [[host, ...namesOf(service)]];
      return this.endpointsOf(service).flatMap(({ placement: { address, name } }) => [
        [address, ...namesOf(service)],
        [address, ...namesOf(service, `${name}.`)],
      ]);
    });
    const text = [['127.0.0.1', 'localhost'], ...lines].map((line) => line.join(' ')).join('\n');
    writeFileSync(WORKSPACE.hosts, text.padEnd(HOSTS_BYTES, '\n'), { flag: 'r+' });
  }

  /** The pod that a connection to a Service or a pod arrives at, and its port there. */
  destination(host: string, port: number): { to: PodTemplate; port: number } | undefined {
    const service = this.services.get(host);
    const pod = [...this.pods].find((each) =>
      service ? serves(each, service) : each.placement.address === host,
    );
    const target = service?.spec?.ports?.find((each) => each.port === port)?.targetPort;
    return pod && { to: pod.template, port: portOf(pod.template, target ?? port) };
  }

  close(): Promise<void> {
    return this.closers.close();
  }

  private endpointsOf(service: Service): Pod[] {
    const takesAll = service.spec?.publishNotReadyAddresses;
    return [...this.pods].filter((pod) => serves(pod, service) && (takesAll || pod.isReady));
  }
}

function isHeadless({ spec }: Service): boolean {
  return spec?.clusterIP === 'None';
}

function serves({ template }: Pod, { metadata, spec }: Service): boolean {
  return (
    template.namespace === metadata?.namespace &&
    selects({ matchLabels: spec?.selector }, template.labels)
  );
}
