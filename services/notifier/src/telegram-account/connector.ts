import { loadOptional, readConfig, type ServiceContext } from '@penstock/service-kit';
import { z } from 'zod';
import type { Wire } from '../providers/wire';
import { Connection, type ConnectionOptions, type Mtcute } from './connection';

const publicKeyRule = z
  .string()
  .regex(/^-----BEGIN RSA PUBLIC KEY-----/, 'must start with -----BEGIN RSA PUBLIC KEY-----');

/** Makes connections to Telegram. The first one loads mtcute, which an installation may lack. */
export class Connector {
  private readonly publicKey: string | undefined;
  private library: Mtcute | undefined;

  constructor(
    { env }: ServiceContext,
    private readonly wire: Wire,
  ) {
    const config = readConfig(env, { PENSTOCK_TELEGRAM_PUBLIC_KEY: publicKeyRule.optional() });
    this.publicKey = config.PENSTOCK_TELEGRAM_PUBLIC_KEY;
  }

  /** Its first call opens its socket. Without a session, that call also agrees on a new key. */
  async connect(
    organizationId: string,
    { session, ...options }: ConnectionOptions & { session?: string },
  ): Promise<Connection> {
    this.library ??= await this.load();
    const socketTo = (host: string, port: number) => this.wire.socketTo(organizationId, host, port);
    const connection = new Connection(this.library, socketTo, options);
    if (session) await connection.client.importSession(session);
    return connection;
  }

  private async load(): Promise<Mtcute> {
    const library = await loadOptional(
      '@mtcute/node',
      'Sending as a Telegram user account',
      () => import('@mtcute/node'),
    );
    if (this.publicKey) {
      const { addPublicKey, NodeCryptoProvider } = await import('@mtcute/node/utils.js');
      addPublicKey(new NodeCryptoProvider(), this.publicKey);
    }
    return library;
  }
}
