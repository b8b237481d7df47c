import { topics } from '@penstock/api';
import { DataKey } from '../redaction/data-key';
import { Redactor } from '../redaction/redactor';
import type { Directory, DirectoryCache } from './directory';

/** Makes redactors that can seal and open, with each organization's data key from the registry. */
export class Redactors {
  private readonly keys: DirectoryCache<{ bytes: Uint8Array; key: DataKey | undefined }>;

  constructor(directory: Directory) {
    this.keys = directory.cache(8 * 1024 * 1024);
  }

  async of(organizationId: string, paths: string[] = [], values?: string[]): Promise<Redactor> {
    return new Redactor(paths, { key: (await this.keyOf(organizationId)).key, values });
  }

  /** Its bytes are empty if the organization has never redacted anything. */
  keyOf(organizationId: string) {
    return this.keys.get(
      topics.environment(organizationId),
      undefined,
      async (registry, options) => {
        const { key: bytes } = await registry.resolveDataKey({ organizationId }, options);
        return { bytes, key: bytes.length > 0 ? new DataKey(bytes) : undefined };
      },
    );
  }
}
