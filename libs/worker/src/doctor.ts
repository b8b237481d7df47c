import { createClient } from '@connectrpc/connect';
import { WorkerService } from '@penstock/api';
import type { Catalog } from './discovery/discover';
import { listSources } from './discovery/files';
import { transportTo, type Server } from './server';
import { Build } from './supervisor/build';
import { checkBuild, type Check } from './supervisor/check';

/**
 * Loads a folder as a worker would and, given a server, checks its live runs. Nothing is changed.
 */
export async function examine(
  folder: string,
  server?: Server,
  { isConfined = false } = {},
): Promise<{ catalog: Catalog; check?: Check }> {
  const host = { level: 'silent', isPlain: true, cacheFolder: undefined, isConfined };
  const build = await Build.load({ folder, sources: await listSources(folder), host });
  try {
    const workers = server && createClient(WorkerService, transportTo(server));
    return { catalog: build.catalog, check: workers && (await checkBuild(build, workers)) };
  } finally {
    build.host.kill();
  }
}
