import { lookup } from 'node:dns/promises';
import ipaddr from 'ipaddr.js';
import { readConfig, setting, type Environment } from '../config/config';
import { portOf, withoutBrackets } from '../requests/hosts';

export type IsBarred = (address: string, port: number) => Promise<boolean>;

/**
 * Restate takes no credentials, and holds every organization's journals. So no graph may call it,
 * even where the operator has allowed the whole range that it lies in.
 */
export function barRestate(env: Environment): IsBarred {
  const url = setting
    .url('http', 'https')
    .transform((text) => new URL(text))
    .optional();
  const config = readConfig(env, {
    PENSTOCK_RESTATE_INGRESS_URL: url,
    PENSTOCK_RESTATE_ADMIN_URL: url,
  });
  const barred = Object.values(config).flatMap((each) => each ?? []);
  return async (address, port) => {
    const wanted = ipaddr.process(address);
    for (const { hostname } of barred.filter((each) => portOf(each) === port)) {
      const theirs = await addressesOf(hostname);
      // Connecting to 0.0.0.0 or :: reaches this computer.
      if (theirs.includes(wanted.toString()) || wanted.range() === 'unspecified') return true;
    }
    return false;
  };
}

/** A name that does not exist leads nowhere. Any other failure refuses the connection. */
async function addressesOf(hostname: string): Promise<string[]> {
  try {
    const found = await lookup(withoutBrackets(hostname), { all: true });
    return found.map(({ address }) => ipaddr.process(address).toString());
  } catch (error) {
    if (error instanceof Error && 'code' in error && error.code === 'ENOTFOUND') return [];
    throw error;
  }
}
