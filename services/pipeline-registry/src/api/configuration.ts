import {
  APPLY_LIMITS,
  ConfigurationService,
  fileContent,
  invalidField,
  resourceName,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import {
  memberService,
  requirePermission,
  type Cipher,
  type Database,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Change, Changes } from '../changes/changes';
import { apply } from '../configuration/apply';
import { readStored } from '../configuration/stored';
import { readWanted } from '../configuration/wanted';

interface ConfigurationApiDependencies {
  database: Database;
  changes: Changes;
  cipher: Cipher;
  publicUrl: string;
}

export function configurationHandlers(
  { settings, clock }: ServiceContext,
  parts: ConfigurationApiDependencies,
) {
  const { database, changes, cipher, publicUrl } = parts;
  const service = memberService(ConfigurationService, {
    async applyConfiguration({ files, dryRun, prune }, call) {
      // The answer shows what is stored.
      requirePermission(call, 'pipeline:read');
      const { organizationId, permissions } = call.caller;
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

    async exportConfiguration(_, { caller }) {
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
