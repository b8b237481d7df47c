import { lookup } from 'node:dns/promises';
import { isIPv6, Socket } from 'node:net';
import { StepError } from '@penstock/graph';
import { portOf } from '@penstock/service-kit';
import { Agent, buildConnector, Client } from 'undici';
import type { IsBarred } from './barred';
import type { EgressPolicy } from './policy';

/** For one address. The next is tried after it, within the request's own timeout. */
const CONNECT_TIMEOUT_MS = 5000;

/**
 * Sends requests only to addresses that the policy permits. The name is resolved once, here, and
 * the socket is opened to the very address that was checked, so a changing DNS answer gains
 * nothing.
 */
export function guardedDispatcher(
  policy: EgressPolicy,
  isBarred: IsBarred,
  proxy: URL | undefined,
): Agent {
  const connector = buildConnector({ timeout: CONNECT_TIMEOUT_MS });
  const open = (options: buildConnector.Options) =>
    new Promise<Socket>((resolve, reject) => {
      connector(options, (error, socket) => (error ? reject(error) : resolve(socket)));
    });

  async function openTo(address: string, url: URL, options: buildConnector.Options) {
    if (!proxy) return open({ ...options, hostname: address });
    const tunnel = await openTunnel(proxy, address, portOf(url));
    if (url.protocol === 'http:') return tunnel;
    return open({ ...options, hostname: address, httpSocket: tunnel });
  }

  async function connect(options: buildConnector.Options): Promise<Socket> {
    const url = new URL(`${options.protocol}//${options.host}`);
    let failure: unknown = denial(url);
    // An IP literal resolves to itself, so it is checked like any name.
    for (const { address } of await lookup(options.hostname, { all: true })) {
      if (!policy.permits(url, address)) continue;
      if (await isBarred(address, portOf(url))) {
        throw new StepError('egress_denied', `${url.host} is Restate, which no graph may call`);
      }
      try {
        return await openTo(address, url, options);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  return new Agent({
    connect(options, callback) {
      connect(options).then(
        (socket) => callback(null, socket),
        (error: Error) => callback(error, null),
      );
    },
  });
}

function denial(url: URL): StepError {
  const message = `${url.host} is not a public address, and PENSTOCK_EGRESS_ALLOW does not list it`;
  return new StepError('egress_denied', message);
}

/** Asks the proxy for the checked address, and not the name, which it might resolve differently. */
async function openTunnel(proxy: URL, address: string, port: number): Promise<Socket> {
  const target = `${isIPv6(address) ? `[${address}]` : address}:${port}`;
  const headers: Record<string, string> = { host: target };
  if (proxy.username) {
    const login = decodeURIComponent(`${proxy.username}:${proxy.password}`);
    headers['proxy-authorization'] = `Basic ${Buffer.from(login).toString('base64')}`;
  }

  const client = new Client(proxy.origin, { headersTimeout: CONNECT_TIMEOUT_MS });
  try {
    const { statusCode, socket } = await client.connect({ path: target, headers });
    if (statusCode === 200 && socket instanceof Socket) return socket;
    socket.on('error', () => {}).destroy();
    throw new Error(`the proxy answered ${statusCode}`);
  } finally {
    void client.destroy();
  }
}
