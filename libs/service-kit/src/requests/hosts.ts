export interface HostPattern {
  /** In lower case and punycode, with an IPv6 address in brackets. It may start with "*.". */
  host: string;
  port: number | undefined;
}

const PATTERN = /^(?<wildcard>\*\.)?(?<host>\[[^\]]+\]|[^\s:/@?#*\\]+)(?::(?<port>\d{1,5}))?$/;

/** Reads "erp.example", "*.erp.example", "10.0.0.7:8443", "::1" or "[::1]:8443". */
export function parseHostPattern(text: string): HostPattern | undefined {
  const isBareIpv6 = /^[\da-f.]*:[\da-f.]*:[\da-f:.]*$/i.test(text);
  const { wildcard = '', host, port } = PATTERN.exec(isBareIpv6 ? `[${text}]` : text)?.groups ?? {};
  if (!host || !URL.canParse(`http://${host}:${port ?? ''}`)) return undefined;
  return {
    host: wildcard + hostOf(new URL(`http://${host}`)),
    port: port === undefined ? undefined : Number(port),
  };
}

function hostOf(url: URL): string {
  return url.hostname.replace(/\.$/, '');
}

/** A URL writes an IPv6 address in brackets, which a socket or a DNS lookup does not take. */
export function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
}

export function matchesHost({ host, port }: HostPattern, url: URL): boolean {
  if (port !== undefined && port !== portOf(url)) return false;
  return host.startsWith('*.') ? hostOf(url).endsWith(host.slice(1)) : hostOf(url) === host;
}

/** Whether a URL's host is on a list of patterns. */
export function isListed(patterns: readonly string[], url: URL): boolean {
  return patterns.map(parseHostPattern).some((pattern) => pattern && matchesHost(pattern, url));
}
