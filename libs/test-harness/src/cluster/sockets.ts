import { readdirSync, readlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { treeOf } from '../processes';
import type { Address } from './forward';

const ESTABLISHED = '01';

/** Where each open TCP connection that was dialled from this network namespace leads, by inode. */
export async function dialledSockets(): Promise<Map<string, Address & { from: number }>> {
  const rows = (await readFile('/proc/self/net/tcp', 'utf8'))
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .map((cells) => ({ local: cells[1], remote: cells[2], state: cells[3], inode: cells[9] }));
  // Whoever dials a loopback address does so from 127.0.0.1, and no pod listens there.
  const isDialled = (local = '') => addressOf(local).host === '127.0.0.1';
  const dialled = rows.filter(({ state, local }) => state === ESTABLISHED && isDialled(local));
  return new Map(
    dialled.map(({ inode = '', local = '', remote = '' }) => [
      inode,
      { ...addressOf(remote), from: addressOf(local).port },
    ]),
  );
}

/** The inodes of the sockets that a process and its children hold. */
export function socketsOf(pid: number): string[] {
  return treeOf(pid).flatMap((each) =>
    orNone(() => readdirSync(`/proc/${each}/fd`)).flatMap((descriptor) =>
      orNone(() =>
        /^socket:\[(\d+)]/.exec(readlinkSync(`/proc/${each}/fd/${descriptor}`))?.slice(1),
      ),
    ),
  );
}

/** A process or a descriptor can go while it is being read. */
function orNone(read: () => string[] | null | undefined): string[] {
  try {
    return read() ?? [];
  } catch {
    return [];
  }
}

/** The kernel prints an address in hex, with its bytes reversed. */
function addressOf(text: string): Address {
  const [host = '', port = ''] = text.split(':');
  return { host: Buffer.from(host, 'hex').toReversed().join('.'), port: Number.parseInt(port, 16) };
}
