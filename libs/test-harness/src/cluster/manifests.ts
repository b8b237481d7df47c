import { mkdtempSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Deployment, StatefulSet } from 'kubernetes-types/apps/v1';
import type {
  ConfigMap,
  Container,
  Namespace,
  PodSpec,
  Secret,
  Service,
} from 'kubernetes-types/core/v1';
import type { LabelSelector } from 'kubernetes-types/meta/v1';
import type { Ingress, NetworkPolicy } from 'kubernetes-types/networking/v1';
import { parseAllDocuments, stringify } from 'yaml';
import { ROOT } from '../paths';
import { KUBECTL, runTool } from './tools';
import { WORKSPACE } from './workspace';

export type Manifest =
  ConfigMap | Deployment | Ingress | Namespace | NetworkPolicy | Secret | Service | StatefulSet;

export type Labels = Record<string, string>;

/** A pod, as the template of a Deployment or a StatefulSet describes it. */
export interface PodTemplate {
  name: string;
  namespace: string;
  labels: Labels;
  spec: PodSpec;
  container: Container;
  owner: Deployment | StatefulSet;
}

/** What `kubectl apply -k` would send for a folder of `k8s/`. */
export function render(folder: string): Manifest[] {
  return kustomize(join(ROOT, 'k8s', folder));
}

/** The same, through an overlay of the user's own. */
export function renderWith(
  folder: string,
  { components = [], ...more }: { components?: string[]; configMapGenerator?: object[] },
) {
  const overlay = mkdtempSync(join(WORKSPACE.folder, 'overlay-'));
  const from = (path: string) => relative(overlay, join(ROOT, 'k8s', path));
  const kustomization = {
    namespace: 'penstock',
    resources: [from(folder)],
    components: components.map(from),
    ...more,
  };
  writeFileSync(join(overlay, 'kustomization.yaml'), stringify(kustomization));
  return kustomize(overlay);
}

function kustomize(path: string): Manifest[] {
  return parseAllDocuments(runTool(KUBECTL, ['kustomize', path])).map((each) => each.toJS());
}

export function ofKind<Kind extends Manifest['kind']>(manifests: Manifest[], kind: Kind) {
  return manifests.filter((each): each is Extract<Manifest, { kind?: Kind }> => each.kind === kind);
}

export function podsOf(manifests: Manifest[]): PodTemplate[] {
  return [...ofKind(manifests, 'StatefulSet'), ...ofKind(manifests, 'Deployment')].map((owner) => {
    const { name = '', namespace = '' } = owner.metadata ?? {};
    const { metadata, spec } = owner.spec?.template ?? {};
    const [container, ...others] = spec?.containers ?? [];
    if (!spec || !container || others.length > 0) {
      throw new Error(`${name} must have one container`);
    }
    return { name, namespace, labels: metadata?.labels ?? {}, spec, container, owner };
  });
}

export function selects(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: Labels,
) {
  const isMet = ({ key, operator, values = [] }: (typeof matchExpressions)[number]) => {
    if (operator !== 'In') throw new Error(`The operator ${operator} is not simulated`);
    return values.some((value) => labels[key] === value);
  };
  const hasLabels = Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
  return hasLabels && matchExpressions.every(isMet);
}

/** The number of a container's port, which may be given by its name. */
export function portOf({ name, container }: PodTemplate, port: number | string): number {
  if (typeof port === 'number') return port;
  const found = container.ports?.find((each) => each.name === port);
  if (!found) throw new Error(`${name} has no port named ${port}`);
  return found.containerPort;
}
