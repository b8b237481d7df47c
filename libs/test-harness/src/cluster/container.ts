import { chownSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { EnvVar, Volume } from 'kubernetes-types/core/v1';
import { imageEnvironment } from './image';
import { ofKind, type Manifest, type PodTemplate } from './manifests';

/** Where one pod runs. */
export interface Placement {
  name: string;
  address: string;
  /** Its volumes lie below this. */
  folder: string;
}

type Values = Record<string, string>;

/** How a pod's container is started: as a kubelet would work it out, but for its mount paths. */
export class Launch {
  readonly env: Values = imageEnvironment();
  readonly command: string[];
  /** Only root can be someone else. For that user the image is read-only, as it is in a cluster. */
  readonly user: { uid: number; gid: number } | undefined;

  constructor(
    private readonly manifests: Manifest[],
    private readonly template: PodTemplate,
    private readonly placement: Placement,
  ) {
    const {
      envFrom = [],
      env = [],
      command = [],
      args = [],
      volumeMounts = [],
    } = template.container;
    const { runAsUser: uid = 0, runAsGroup: gid = 0 } = template.spec.securityContext ?? {};
    this.user = process.getuid?.() === 0 ? { uid, gid } : undefined;

    // Unless a volume is mounted there, this folder does not exist.
    this.env.TMPDIR = join(placement.folder, 'tmp');
    for (const { configMapRef, secretRef } of envFrom) {
      const values = configMapRef
        ? this.read('ConfigMap', configMapRef)
        : this.read('Secret', secretRef);
      for (const [name, value] of Object.entries(values)) this.env[name] = this.relocate(value);
    }
    for (const variable of env) {
      const value = this.valueOf(variable);
      if (value !== undefined) this.env[variable.name] = value;
    }
    this.command = [...command, ...args].map((word) => this.expand(word));
    for (const { name, mountPath } of volumeMounts) this.mount(name, mountPath);
  }

  private valueOf({ name, value = '', valueFrom }: EnvVar): string | undefined {
    if (!valueFrom) return this.expand(value);
    const { secretKeyRef, fieldRef } = valueFrom;
    const fields: Values = {
      'metadata.name': this.placement.name,
      'metadata.namespace': this.template.namespace,
    };
    const found = secretKeyRef
      ? this.read('Secret', secretKeyRef)[secretKeyRef.key]
      : fields[fieldRef?.fieldPath ?? ''];
    if (found === undefined && !secretKeyRef?.optional) throw new Error(`${name} has no value`);
    return found;
  }

  /** As in Kubernetes, the name of a variable that is not yet set stays as it is. */
  private expand(text: string): string {
    return this.relocate(text.replaceAll(/\$\((\w+)\)/g, (whole, name) => this.env[name] ?? whole));
  }

  private relocate(text: string): string {
    const mounts = this.template.container.volumeMounts ?? [];
    return text.replaceAll(/(?<=^|\s)\/\S+/g, (path) =>
      mounts.some(({ mountPath }) => path.startsWith(mountPath))
        ? join(this.placement.folder, path)
        : path,
    );
  }

  private read(
    kind: 'ConfigMap' | 'Secret',
    { name, optional }: { name?: string; optional?: boolean } = {},
  ): Values {
    const found = ofKind(this.manifests, kind).find(
      ({ metadata }) => metadata?.name === name && metadata?.namespace === this.template.namespace,
    );
    if (!found && !optional) throw new Error(`There is no ${kind} ${name}`);
    return (found?.kind === 'Secret' ? found.stringData : found?.data) ?? {};
  }

  private mount(name: string, mountPath: string): void {
    const folder = join(this.placement.folder, mountPath);
    mkdirSync(folder, { recursive: true });
    if (this.user) chownSync(folder, this.user.uid, this.user.gid);
    const volume = this.template.spec.volumes?.find((each) => each.name === name);
    for (const [file, text] of Object.entries(volume ? this.filesOf(volume) : {})) {
      writeFileSync(join(folder, file), this.relocate(text));
    }
  }

  private filesOf({ configMap, secret }: Volume): Values {
    if (configMap) return this.read('ConfigMap', configMap);
    if (!secret) return {};
    const values = this.read('Secret', { name: secret.secretName });
    const items = secret.items?.map(({ key, path }) => [path, values[key]]);
    return items ? Object.fromEntries(items) : values;
  }
}
