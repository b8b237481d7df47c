import type { Socket } from 'node:net';
import { dialledSockets, socketsOf } from './sockets';

/** A pod, as the network knows it. */
export interface Party {
  address: string;
  pid: number | undefined;
}

/** One forwarded connection. */
export interface Link {
  client: Socket;
  /** The one that was dialled, and the one that it leads to. */
  hosts: string[];
  /** While it does not flow, nothing is lost and nothing is told: as when packets are dropped. */
  flow(isOpen: boolean): void;
}

const links = new Set<Link>();
const cutOff = new Set<Party>();

export async function addLink(link: Link): Promise<void> {
  links.add(link);
  link.client.once('close', () => links.delete(link));
  await review([link]);
}

/** Holds all forwarded traffic to and from a pod, until what this gives is called. */
export async function partition(party: Party): Promise<() => Promise<void>> {
  cutOff.add(party);
  await review([...links]);
  return () => {
    cutOff.delete(party);
    return review([...links]);
  };
}

async function review(some: Link[]): Promise<void> {
  const dialled = cutOff.size > 0 ? await dialledSockets() : undefined;
  const parties = [...cutOff];
  const theirs = parties.flatMap(({ pid }) => (pid ? socketsOf(pid) : []));
  const ports = new Set(theirs.flatMap((inode) => dialled?.get(inode)?.from ?? []));
  for (const link of some) {
    const isTo = parties.some(({ address }) => link.hosts.includes(address));
    link.flow(!isTo && !ports.has(link.client.remotePort ?? 0));
  }
}
