import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import {
  matchesHost,
  parseHostPattern,
  portOf,
  withoutBrackets,
  type HostPattern,
} from '../requests/hosts';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

interface Range {
  network: [Address, number];
  port: number | undefined;
}

type Allowance = Range | HostPattern;

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** Which addresses a graph may connect to: the public ones, and those that the operator lists. */
export class EgressPolicy {
  constructor(private readonly allowances: Allowance[] = []) {}

  /** `address` is what the URL's host resolved to, and so what would be connected to. */
  permits(url: URL, address: string): boolean {
    // This turns ::ffff:10.0.0.1 into 10.0.0.1.
    const parsed = ipaddr.process(address);
    return isPublic(parsed) || this.allows(url, parsed);
  }

  /** Whether the list has the URL's host as it is written. A range covers an address, but no name. */
  lists(url: URL): boolean {
    const literal = withoutBrackets(url.hostname);
    return this.allows(url, ipaddr.isValid(literal) ? ipaddr.process(literal) : undefined);
  }

  private allows(url: URL, address: Address | undefined): boolean {
    return this.allowances.some((allowance) =>
      'network' in allowance
        ? address && covers(allowance, address, url)
        : matchesHost(allowance, url),
    );
  }
}

function isPublic(address: Address): boolean {
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || address.match(GLOBAL_IPV6));
}

function covers({ network, port }: Range, address: Address, url: URL): boolean {
  const portFits = port === undefined || port === portOf(url);
  return portFits && address.kind() === network[0].kind() && address.match(network);
}

function parseAllowance(text: string): Allowance | undefined {
  const [, address, bits, port] = /^\[?([^\]/]+)\]?\/(\d+)\]?(?::(\d{1,5}))?$/.exec(text) ?? [];
  if (address) {
    const cidr = `${address}/${bits}`;
    if (!ipaddr.isValidCIDR(cidr)) return undefined;
    return { network: ipaddr.parseCIDR(cidr), port: port === undefined ? undefined : Number(port) };
  }

  const pattern = parseHostPattern(text);
  const literal = withoutBrackets(pattern?.host ?? '');
  if (!pattern || !ipaddr.isValid(literal)) return pattern;
  const single = ipaddr.process(literal);
  return { network: [single, single.kind() === 'ipv4' ? 32 : 128], port: pattern.port };
}

/**
 * Reads a setting such as `PENSTOCK_EGRESS_ALLOW`: hosts or CIDR ranges with commas between, each with an optional
 * port.
 */
export const egressPolicySetting = z
  .string()
  .default('')
  .transform((list, context) => {
    const entries = list.split(',').map((entry) => entry.trim());
    const allowances = entries.filter(Boolean).flatMap((entry) => {
      const allowance = parseAllowance(entry);
      if (!allowance) context.addIssue(`holds "${entry}", which is not a host or CIDR range`);
      return allowance ?? [];
    });
    return new EgressPolicy(allowances);
  });
