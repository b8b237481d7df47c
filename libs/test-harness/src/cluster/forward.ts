import { once } from 'node:events';
import net from 'node:net';
import { addLink } from './links';

export interface Address {
  host: string;
  port: number;
}

/** Where the simulation's own connections come from, so that they are not taken for a pod's. */
export const FROM_THE_NODE = { localAddress: '127.0.0.2' };

/** Passes each connection to the address that is picked for it, or resets it if there is none. */
export async function forward({ host, port }: Address, pick: () => Promise<Address | undefined>) {
  const open = new Set<net.Socket>();
  const options = { allowHalfOpen: true, noDelay: true };
  async function pass(client: net.Socket): Promise<void> {
    open.add(client);
    client.on('error', () => {}).on('close', () => open.delete(client));
    const target = await pick();
    if (client.destroyed) return;
    if (!target) return void client.resetAndDestroy();
    let upstream: net.Socket | undefined;
    let isFlowing = false;
    const dial = () => {
      const socket = net.connect({ ...options, ...FROM_THE_NODE, ...target });
      client.on('close', () => socket.destroySoon());
      return socket.on('error', () => client.destroy());
    };
    const flow = (isOpen: boolean) => {
      if (isOpen === isFlowing || client.destroyed) return;
      isFlowing = isOpen;
      upstream ??= dial();
      if (isOpen) client.pipe(upstream).pipe(client);
      else for (const socket of [client, upstream]) socket.unpipe();
    };
    await addLink({ client, hosts: [host, target.host], flow });
  }

  const server = net.createServer(options, (client) => void pass(client));
  await once(server.listen(port, host), 'listening');
  return {
    close() {
      server.close();
      for (const socket of open) socket.destroy();
    },
  };
}
