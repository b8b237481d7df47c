import ipaddr from 'ipaddr.js';
import type { NetworkPolicyPeer, NetworkPolicyPort } from 'kubernetes-types/networking/v1';
import { ofKind, selects, type Labels, type Manifest } from './manifests';

/** A pod, or an address that is none's. */
export type Party = { namespace: string; labels: Labels } | { address: string };

/** Somewhere on the internet. It is only compared with ranges, and never dialled. */
export const OUTSIDE = { name: 'outside', address: '203.0.113.1' };

export interface Call {
  from: Party;
  to: Party;
  port: number;
}

/** Whether the NetworkPolicies let a TCP connection out of one party and into the other. */
export function allows(manifests: Manifest[], { from, to, port }: Call): boolean {
  const takesPort = ({ protocol = 'TCP', port: named }: NetworkPolicyPort) =>
    protocol === 'TCP' && named === port;

  function lets(direction: 'Ingress' | 'Egress', own: Party, other: Party): boolean {
    if ('address' in own) return true;
    const specs = ofKind(manifests, 'NetworkPolicy')
      .filter(({ metadata }) => metadata?.namespace === own.namespace)
      .flatMap(({ spec }) => spec ?? [])
      .filter((spec) => spec.policyTypes?.includes(direction))
      .filter((spec) => selects(spec.podSelector, own.labels));
    const rules = specs.flatMap(({ ingress = [], egress = [] }) =>
      direction === 'Ingress'
        ? ingress.map((rule) => ({ peers: rule.from, ports: rule.ports }))
        : egress.map((rule) => ({ peers: rule.to, ports: rule.ports })),
    );
    // A pod that no policy selects is open, and so is a rule with no list.
    return (
      specs.length === 0 ||
      rules.some(
        ({ peers = [], ports = [] }) =>
          (ports.length === 0 || ports.some(takesPort)) &&
          (peers.length === 0 || peers.some((peer) => isPeer(peer, other, own.namespace))),
      )
    );
  }

  function isPeer(peer: NetworkPolicyPeer, party: Party, home: string): boolean {
    const { ipBlock, namespaceSelector, podSelector = {} } = peer;
    if ('address' in party) {
      const holds = (range: string) => isIn(party.address, range);
      return ipBlock !== undefined && holds(ipBlock.cidr) && !ipBlock.except?.some(holds);
    }
    if (ipBlock || !selects(podSelector, party.labels)) return false;
    if (!namespaceSelector) return party.namespace === home;
    const { metadata } =
      ofKind(manifests, 'Namespace').find((each) => each.metadata?.name === party.namespace) ?? {};
    const labels = { ...metadata?.labels, 'kubernetes.io/metadata.name': party.namespace };
    return selects(namespaceSelector, labels);
  }

  return lets('Egress', from, to) && lets('Ingress', to, from);
}

function isIn(text: string, range: string): boolean {
  const address = ipaddr.parse(text);
  const [start, bits] = ipaddr.parseCIDR(range);
  return address.kind() === start.kind() && address.match(start, bits);
}
