import { createPublicKey, generateKeyPairSync } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { base58 } from '@scure/base';
import type { DataFolder } from './data-folder';
import { StackError } from './errors';
import { LOOPBACK, reservePort } from './ports';
import { Child } from './processes/child';

const KEY_FILE = 'restate-identity.pem';

export interface RestatePorts {
  ingress?: number;
  admin?: number;
}

/**
 * Starts a private restate-server on loopback. As it starts, it asks GitHub for its latest release.
 * That has no switch, and it carries on without an answer.
 */
export async function startRestate(folder: DataFolder, ports: RestatePorts = {}) {
  const address = async (port?: number) => `${LOOPBACK}:${port ?? (await reservePort())}`;
  const ingress = await address(ports.ingress);
  const admin = await address(ports.admin);
  const identityKey = ensureIdentity(folder);

  const args = [
    '--no-logo',
    // The name is that of the folder with its data.
    '--node-name=penstock',
    `--base-dir=${folder.path('restate')}`,
    '--default-num-partitions=1',
    '--listen-mode=tcp',
    `--bind-ip=${LOOPBACK}`,
    `--advertised-host=${LOOPBACK}`,
    `--bind-port=${await reservePort()}`,
  ];
  const env = {
    RESTATE_INGRESS__BIND_ADDRESS: ingress,
    RESTATE_ADMIN__BIND_ADDRESS: admin,
    RESTATE_ADMIN__DISABLE_WEB_UI: 'true',
    RESTATE_DISABLE_TELEMETRY: 'true',
    RESTATE_ROCKSDB_TOTAL_MEMORY_SIZE: '256MiB',
    RESTATE_REQUEST_IDENTITY_PRIVATE_KEY_PEM_FILE: folder.path(KEY_FILE),
    RESTATE_LOG_FILTER: 'warn',
    RESTATE_LOG_DISABLE_ANSI_CODES: 'true',
    // With this set, a search of Restate's files can show what has been written to them.
    RESTATE_ROCKSDB_DISABLE_WAL_COMPRESSION: process.env.RESTATE_ROCKSDB_DISABLE_WAL_COMPRESSION,
  };
  const logFile = folder.path('logs', 'restate.log');
  const child = new Child(serverProgram(), args, {
    name: 'restate',
    env,
    logFile,
    pidStore: folder,
  });
  const adminUrl = `http://${admin}`;
  await child.ready(() => answersQueries(adminUrl));
  return {
    child,
    ingressUrl: `http://${ingress}`,
    adminUrl,
    identityKey,
    close: () => child.close(),
  };
}

/** The program itself. Its makers' wrapper would bring install analytics, and pass on no signal. */
function serverProgram(): string {
  const name = `@restatedev/restate-server-${process.platform}-${process.arch}`;
  try {
    const manifest = createRequire(import.meta.url).resolve(`${name}/package.json`);
    return join(dirname(manifest), 'bin/restate-server');
  } catch {
    throw new StackError(`${name} is not installed. Install again, with optional dependencies.`);
  }
}

/** Gives the public half of the key that this folder's Restate signs its requests with. */
export function ensureIdentity(folder: DataFolder): string {
  if (!existsSync(folder.path(KEY_FILE))) folder.write(KEY_FILE, newIdentityPem());
  return identityKeyOf(readFileSync(folder.path(KEY_FILE), 'utf8'));
}

/** Makes a private key with which Restate can sign its requests. */
export function newIdentityPem(): string {
  const { privateKey } = generateKeyPairSync('ed25519');
  return privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
}

/** The public half of an Ed25519 key, as Restate's SDK takes it. */
export function identityKeyOf(privatePem: string): string {
  const { x = '' } = createPublicKey(privatePem).export({ format: 'jwk' });
  return `publickeyv1_${base58.encode(Buffer.from(x, 'base64url'))}`;
}

/** `/health` answers before Restate can take work. */
async function answersQueries(adminUrl: string): Promise<boolean> {
  const response = await fetch(`${adminUrl}/query`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json' },
    body: JSON.stringify({ query: 'select id from sys_invocation_status limit 1' }),
    signal: AbortSignal.timeout(5000),
  });
  await response.arrayBuffer();
  return response.ok;
}
