import type { Names, WorkerSettings } from '@penstock/api';

/** What a run needs to know of its organization, whether Restate is running it or a check is. */
export interface Organization {
  id: string;
  names: Names;
  signingKey: string;
}

export function organizationIn({
  organizationId,
  codeNames,
  signingKey,
}: WorkerSettings): Organization {
  if (!codeNames) throw new Error('The installation is older than this worker. Upgrade it first.');
  return { id: organizationId, names: codeNames, signingKey };
}
