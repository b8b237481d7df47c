import type { Names, WorkerSettings } from '@penstock/api';
import { DataKey } from '@penstock/service-kit/redaction/data-key';

/** What a run needs to know of its organization, whether Restate is running it or a check is. */
export interface Organization {
  id: string;
  names: Names;
  signingKey: string;
  /** Set if it redacts values, or has ever done so. */
  dataKey: DataKey | undefined;
}

export function organizationIn({
  organizationId,
  codeNames,
  signingKey,
  dataKey,
}: WorkerSettings): Organization {
  if (!codeNames) throw new Error('The installation is older than this worker. Upgrade it first.');
  return {
    id: organizationId,
    names: codeNames,
    signingKey,
    dataKey: dataKey.length > 0 ? new DataKey(dataKey) : undefined,
  };
}
