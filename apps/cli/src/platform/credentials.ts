import { randomBytes } from 'node:crypto';
import { identityKeyOf, newIdentityPem } from '@penstock/local-stack';
import { stringify } from 'yaml';
import { CliError } from '../failures';
import type { Output } from '../output/output';

export interface CredentialsOptions {
  format: 'secret' | 'env';
  databaseUrl?: string;
}

/** Prints new credentials, under the names that `k8s/` and the compose file read. */
export function printCredentials(
  { format, databaseUrl }: CredentialsOptions,
  output: Output,
): void {
  const credentials = generate(databaseUrl);
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'penstock' },
    stringData: credentials,
  };
  if (format === 'secret') output.result(secret, () => [stringify(secret, { lineWidth: 0 })]);
  else output.result(credentials, () => Object.entries(credentials).map(envLine));
}

function generate(databaseUrl: string | undefined): Record<string, string> {
  if (databaseUrl !== undefined && !/^postgres(?:ql)?:\/\/[^\s']+$/.test(databaseUrl)) {
    throw new CliError('--database-url must start with postgres://, and be percent-encoded.');
  }
  const token = () => randomBytes(32).toString('hex');
  const password = token();
  const identity = newIdentityPem();
  return {
    PENSTOCK_OPERATOR_KEY: token(),
    PENSTOCK_SERVICE_KEY: token(),
    PENSTOCK_ENCRYPTION_KEY: randomBytes(32).toString('base64'),
    PENSTOCK_DATABASE_URL: databaseUrl ?? `postgres://penstock:${password}@postgres:5432/penstock`,
    ...(databaseUrl === undefined && { POSTGRES_PASSWORD: password }),
    // nats-server would read a token that starts with a digit as a number.
    NATS_TOKEN: `t${token()}`,
    RESTATE_IDENTITY_PEM: identity,
    PENSTOCK_RESTATE_IDENTITY_KEYS: identityKeyOf(identity),
  };
}

/** Compose and the shell both take what is in single quotes as it is, line breaks too. */
function envLine([name, value]: [string, string]): string {
  return `${name}='${value}'`;
}
