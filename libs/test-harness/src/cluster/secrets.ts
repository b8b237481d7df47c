import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Secret } from 'kubernetes-types/core/v1';
import { parse } from 'yaml';
import { runCli } from '../cli';
import { WORKSPACE } from './workspace';

/** The Secret that the manual has its reader create. */
export async function credentials(...args: string[]): Promise<Secret> {
  const secret: Secret = parse((await runCli(['credentials', ...args])).stdout);
  return { ...secret, metadata: { ...secret.metadata, namespace: 'penstock' } };
}

export function tlsSecret(name: string): Secret {
  const read = (file: string) => readFileSync(join(WORKSPACE.tls, file), 'utf8');
  return {
    kind: 'Secret',
    metadata: { name, namespace: 'penstock' },
    stringData: {
      'tls.crt': read('tls.crt'),
      'tls.key': read('tls.key'),
      'ca.crt': read('tls.crt'),
    },
  };
}
