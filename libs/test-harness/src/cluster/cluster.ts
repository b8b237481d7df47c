import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Closers } from '@penstock/service-kit';
import { Certificate } from '@penstock/service-kit/server/certificate';
import { startIngress } from '@penstock/service-kit/server/ingress';
import type { Ingress } from 'kubernetes-types/networking/v1';
import { ofKind, podsOf, type Manifest, type PodTemplate } from './manifests';
import { Network } from './network';
import { Pod } from './pod';
import { Traffic } from './traffic';
import { WORKSPACE } from './workspace';

/** Runs manifests as local processes, under the names and ports that they have in Kubernetes. */
export class Cluster {
  readonly manifests: Manifest[] = [];
  private readonly network = new Network(() => this.traffic.sample());
  readonly traffic: Traffic = new Traffic(this.network);
  private readonly folder = mkdtempSync(join(WORKSPACE.folder, 'pods-'));
  private readonly closers = new Closers();
  private started = 0;

  /** What a kubelet would have restarted a pod for. */
  get faults(): string[] {
    return [...this.network.pods].flatMap((pod) => pod.faults);
  }

  /** Starts everything at once, as `kubectl apply` does, with two replicas of each Deployment. */
  async apply(manifests: Manifest[]): Promise<void> {
    chmodSync(this.folder, 0o755);
    this.manifests.push(...manifests);
    for (const service of ofKind(manifests, 'Service')) await this.network.add(service);
    for (const ingress of ofKind(manifests, 'Ingress')) await this.expose(ingress);
    const pods = podsOf(manifests).flatMap((template) => {
      const { kind, spec } = template.owner;
      const length = kind === 'Deployment' ? 2 : (spec?.replicas ?? 1);
      return Array.from({ length }, (_, index) =>
        this.place(template, `${template.name}-${index}`),
      );
    });
    await Promise.all(pods.map((pod) => pod.start(this.manifests)));
    for (const pod of pods) await pod.ready();
  }

  /** The live replicas of a Deployment or a StatefulSet. */
  pods(name: string): Pod[] {
    return [...this.network.pods].filter((pod) => pod.template.name === name && !pod.isTerminating);
  }

  async addReplica(name: string): Promise<Pod> {
    const [like] = this.pods(name);
    if (!like) throw new Error(`Nothing is named ${name}`);
    const pod = this.place(like.template, `${name}-${this.started}`);
    await pod.start(this.manifests);
    await pod.ready();
    return pod;
  }

  /** A rolling update: each old pod goes once a new one is ready. Says how each ended. */
  async restart(name: string): Promise<(string | undefined)[]> {
    const endings = [];
    for (const old of this.pods(name)) {
      await this.addReplica(name);
      endings.push(old.terminate());
    }
    return Promise.all(endings);
  }

  /** As a StatefulSet does: the same name, address and volume. */
  async recreate(old: Pod): Promise<void> {
    await old.terminate();
    await this.revive(old);
  }

  /** Starts a pod that has ended again, in its place. */
  async revive(old: Pod): Promise<void> {
    this.network.pods.delete(old);
    const pod = this.add(old.template, old.placement);
    pod.faults.push(...old.faults);
    await pod.start(this.manifests);
    await pod.ready();
  }

  async close(): Promise<void> {
    this.traffic.close();
    const live = [...this.network.pods].filter((pod) => !pod.isTerminating);
    await Promise.all(live.map((pod) => pod.kill()));
    await this.network.close();
    await this.closers.close();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  private place(template: PodTemplate, name: string): Pod {
    const placement = {
      name,
      address: `127.1.0.${++this.started}`,
      folder: join(this.folder, name),
    };
    return this.add(template, placement);
  }

  private add(template: PodTemplate, placement: Pod['placement']): Pod {
    const pod = new Pod(template, placement, () => this.network.publish());
    this.network.pods.add(pod);
    this.network.publish();
    return pod;
  }

  /** Ends TLS at https://localhost. The longest prefix of whole segments wins. */
  private async expose({ spec }: Ingress): Promise<void> {
    const routes = (spec?.rules?.[0]?.http?.paths ?? [])
      .toSorted((a, b) => String(b.path).length - String(a.path).length)
      .map(({ path = '', pathType, backend }) => {
        const end = pathType === 'Exact' ? '$' : '(?:[/?]|$)';
        const pattern = new RegExp(`^${path.replaceAll('.', '\\.')}${end}`);
        return [pattern, `http://${backend.service?.name}:7400`] as const;
      });
    const files = { cert: join(WORKSPACE.tls, 'tls.crt'), key: join(WORKSPACE.tls, 'tls.key') };
    const certificate = new Certificate(files, console);
    this.closers.add(await startIngress({ host: '127.0.0.1', port: 443, certificate }, routes));
  }
}
