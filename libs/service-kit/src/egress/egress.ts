import { lookup } from 'node:dns/promises';
import { isIPv6, Socket } from 'node:net';
import { Agent, buildConnector, Client } from 'undici';
import { readConfig, setting, type Environment } from '../config/config';
import { isListed, portOf, withoutBrackets } from '../requests/hosts';
import { barRestate, type IsBarred } from './barred';
import { skipInterimResponses } from './interim-responses';
import { egressPolicySetting, type EgressPolicy } from './policy';

/** For one address. The next is tried after it, within the request's own timeout. */
const CONNECT_TIMEOUT_MS = 5000;

/** Penstock may not connect to where a request was to go. */
export class EgressDenied extends Error {}

/**
 * Connects only to addresses that the policy permits. The name is resolved once, here, and the
 * socket is opened to the very address that was checked, so a changing DNS answer gains nothing.
 */
export class Egress {
  /** For HTTP requests. */
  readonly dispatcher: Agent;
  private readonly connector = buildConnector({ timeout: CONNECT_TIMEOUT_MS });
  private readonly policy: EgressPolicy;
  private readonly proxy: URL | undefined;
  private readonly isBarred: IsBarred;

  constructor(env: Environment) {
    const config = readConfig(env, {
      PENSTOCK_EGRESS_ALLOW: egressPolicySetting,
      PENSTOCK_EGRESS_PROXY: setting
        .url('http', 'https')
        .transform((url) => new URL(url))
        .optional(),
    });
    this.policy = config.PENSTOCK_EGRESS_ALLOW;
    this.proxy = config.PENSTOCK_EGRESS_PROXY;
    this.isBarred = barRestate(env);
    skipInterimResponses();
    this.dispatcher = new Agent({
      connect: (options, callback) => {
        this.connect(options).then(
          (socket) => callback(null, socket),
          (error: Error) => callback(error, null),
        );
      },
    });
  }

  /** A bare connection, for another protocol. `host` is as in a URL. */
  socketTo(host: string, port: number): Promise<Socket> {
    const hostname = withoutBrackets(host);
    return this.connect({ protocol: 'http:', host: `${host}:${port}`, hostname, port: `${port}` });
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private async connect(options: buildConnector.Options): Promise<Socket> {
    const url = new URL(`${options.protocol}//${options.host}`);
    let failure: unknown = denial(url);
    // An IP literal resolves to itself, so it is checked like any name.
    for (const { address } of await lookup(options.hostname, { all: true })) {
      if (!this.policy.permits(url, address)) continue;
      if (await this.isBarred(address, portOf(url))) {
        throw new EgressDenied(`${url.host} is Restate, which no graph may call`);
      }
      try {
        return await this.openTo(address, url, options);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  private async openTo(address: string, url: URL, options: buildConnector.Options) {
    if (!this.proxy) return this.open({ ...options, hostname: address });
    const tunnel = await openTunnel(this.proxy, address, portOf(url));
    if (url.protocol === 'http:') return tunnel;
    return this.open({ ...options, hostname: address, httpSocket: tunnel });
  }

  private open(options: buildConnector.Options): Promise<Socket> {
    return new Promise((resolve, reject) => {
      this.connector(options, (error, socket) => (error ? reject(error) : resolve(socket)));
    });
  }
}

/** An organization with an egress list may call only what is on it. */
export function requireListed({ egressHosts }: { egressHosts: string[] }, url: URL): void {
  if (egressHosts.length === 0 || isListed(egressHosts, url)) return;
  throw new EgressDenied(`${url.host} is not on the organization's egress list`);
}

function denial(url: URL): EgressDenied {
  const message = `${url.host} is not a public address, and PENSTOCK_EGRESS_ALLOW does not list it`;
  return new EgressDenied(message);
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
