import {
  APPLY_LIMITS,
  ConfigurationService,
  fileContent,
  invalidField,
  PERMISSIONS,
  resourceName,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import {
  asMemberCall,
  requirePermission,
  rpcService,
  type Cipher,
  type Database,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Change } from '../changes/change';
import type { Changes } from '../changes/changes';
import { apply } from '../configuration/apply';
import { readStored } from '../configuration/stored';
import { readWanted } from '../configuration/wanted';
import { organizationFor } from '../organizations/store';

interface ConfigurationApiDependencies {
  database: Database;
  changes: Changes;
  cipher: Cipher;
  publicUrl: string;
}

export function configurationHandlers(
  { settings, clock }: ServiceContext,
  deps: ConfigurationApiDependencies,
) {
  const { database, changes, cipher, publicUrl } = deps;
  const service = rpcService(ConfigurationService, {
    async applyConfiguration({ files, dryRun, prune }, call) {
      const { caller } = call;
      // The answer shows what is stored.
      if (caller.kind === 'member') requirePermission(asMemberCall(call), 'pipeline:read');
      const permissions = caller.kind === 'member' ? caller.permissions : PERMISSIONS;
      const { id: organizationId } = await database.use((sql) => organizationFor(sql, call, ''));
      const wanted = await readWanted(files, settings.limits, new Date(clock()));
      if (prune && wanted.size === 0) {
        throw invalidField('', 'No file describes anything, so pruning would disable everything.');
      }

      const work = (change: Change) =>
        apply({ change, organizationId, cipher, publicUrl }, wanted, { prune, permissions });
      if (!dryRun) return changes.commit(call, work);
      const plan = await changes.rehearse(call, work);
      const noEndpoint = { url: '', secret: '', verifyToken: '' };
      return { ...plan, changes: plan.changes.map((each) => ({ ...each, ...noEndpoint })) };
    },

    async exportConfiguration(_, call) {
      const { caller } = asMemberCall(call);
      const stored = await database.snapshot((sql) => readStored(sql, caller.organizationId));
      return {
        resources: [...stored.values()].map(({ resource, runsCode }) => ({
          resource: resourceName(resource),
          contentJson: printJson(fileContent(resource)),
          runsCode,
        })),
      };
    },
  });
  return { ...service, maxRequestBytes: APPLY_LIMITS.bytes };
}
