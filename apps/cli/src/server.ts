import { existsSync, readFileSync } from 'node:fs';
import type { DescService } from '@bufbuild/protobuf';
import { ConnectError, createClient, type Client, type Code } from '@connectrpc/connect';
import type { DevFile } from '@penstock/local-stack';
import { createTransport } from '@penstock/service-kit/clients/transport';
import { CliError } from './failures';

const DEV_FILE = '.penstock/dev.json';
/** A gate may wait on several slow requests. */
const TIMEOUT_MS = 120_000;

export interface Server {
  url: string;
  /** An API key, or a person's OIDC token. */
  key: string;
  organization?: string | undefined;
}

/**
 * A client of the server that the environment names, or else of the local stack. There, what only
 * the operator may do is done with the operator's key.
 */
export function client<Desc extends DescService>(
  service: Desc,
  { asOperator = false } = {},
): Client<Desc> {
  return clientOf(service, findServer(asOperator));
}

export function clientOf<Desc extends DescService>(
  service: Desc,
  { url, key, organization }: Server,
): Client<Desc> {
  const headers = {
    authorization: `Bearer ${key}`,
    ...(organization && { 'penstock-organization': organization }),
  };
  const transport = createTransport({ baseUrl: url, headers, defaultTimeoutMs: TIMEOUT_MS });
  return createClient(service, transport);
}

export function findServer(
  asOperator: boolean,
  key = process.env.PENSTOCK_API_KEY?.trim(),
): Server {
  const url = process.env.PENSTOCK_URL?.trim();
  if (key && !/^[!-~]+$/.test(key)) throw new CliError('PENSTOCK_API_KEY does not hold a key.');
  const organization = process.env.PENSTOCK_ORGANIZATION?.trim();
  if (organization && !/^[\w.-]+$/.test(organization)) {
    throw new CliError('PENSTOCK_ORGANIZATION does not hold the name of one.');
  }
  if (url) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
      throw new CliError('PENSTOCK_URL must be a URL that starts with http:// or https://.');
    }
    // The local stack's key is never sent to another server.
    if (!key) throw new CliError('PENSTOCK_URL is set, but PENSTOCK_API_KEY is not.');
    return { url, key, organization };
  }

  if (!existsSync(DEV_FILE)) {
    throw new CliError(
      'Set PENSTOCK_URL and PENSTOCK_API_KEY, or run `penstock dev` in this folder.',
    );
  }
  const dev: DevFile = JSON.parse(readFileSync(DEV_FILE, 'utf8'));
  return { url: dev.url, key: key || (asOperator ? dev.operatorKey : dev.apiKey), organization };
}

/** For a call's `catch`: these kinds of refusal give `undefined`, and any other is thrown on. */
export function tolerate(...codes: Code[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(ConnectError.from(error).code)) throw error;
    return undefined;
  };
}

/** The update mask for the fields that have a value. A mask spells them as the proto does. */
export function updateMaskOf(fields: object): { paths: string[] } {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return { paths: given.map(([name]) => name.replace(/[A-Z]/g, '_$&').toLowerCase()) };
}
