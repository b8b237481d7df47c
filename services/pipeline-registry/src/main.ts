import {
  Bus,
  Database,
  Keyring,
  Outbox,
  readConfig,
  setting,
  type ServiceDefinition,
} from '@penstock/service-kit';
import { listFingerprints } from './api-keys/fingerprints';
import { tokenResolver } from './api-keys/tokens';
import { apiKeyHandlers } from './api/api-keys';
import { configurationHandlers } from './api/configuration';
import { connectionHandlers } from './api/connections';
import { directoryHandlers } from './api/directory';
import { groupHandlers } from './api/groups';
import { memberHandlers } from './api/members';
import { organizationHandlers } from './api/organizations';
import { pipelineHandlers } from './api/pipelines';
import { scheduleHandlers } from './api/schedules';
import { secretHandlers } from './api/secrets';
import { sessionHandlers } from './api/sessions';
import { variableHandlers } from './api/variables';
import { webhookHandlers } from './api/webhooks';
import { Changes } from './changes/changes';
import { Issuer } from './members/issuer';
import { issuerSettings } from './members/issuer-settings';
import { SessionTokens } from './members/session-tokens';
import { safeguards } from './reviews/safeguards';
import { schema } from './schema/schema';
import { sealedColumns } from './schema/sealed';

export { sealedColumns };

/** What exists, and who may touch it. */
export const pipelineRegistry: ServiceDefinition = {
  name: 'pipeline-registry',
  schema,
  start(context) {
    const { closers, settings } = context;
    const config = readConfig(context.env, {
      PENSTOCK_OPERATOR_KEY: setting
        .credential()
        .refine((key) => key !== settings.serviceKey, 'must differ from PENSTOCK_SERVICE_KEY'),
      PENSTOCK_PUBLIC_URL: setting.baseUrl(),
    });
    const publicUrl = config.PENSTOCK_PUBLIC_URL;
    const database = closers.add(new Database(context, schema));
    const cipher = closers.add(new Keyring(context, database, sealedColumns));
    const bus = closers.add(new Bus(context));
    const outbox = closers.add(new Outbox(context, { database, bus }));
    const changes = closers.add(
      new Changes(context, database, outbox, safeguards(database, settings.limits)),
    );
    const oidc = issuerSettings(context);
    const sessions = oidc && new SessionTokens(new Issuer(oidc), config.PENSTOCK_OPERATOR_KEY);
    const resolveToken = tokenResolver(database, config.PENSTOCK_OPERATOR_KEY, sessions);

    return {
      rpcs: [
        organizationHandlers(database, changes, cipher),
        apiKeyHandlers(database, changes),
        sessionHandlers(context, { sessions, resolveToken, publicUrl }),
        memberHandlers(database, changes),
        groupHandlers(database, changes),
        pipelineHandlers(database, changes, settings.limits),
        secretHandlers(database, changes, cipher),
        connectionHandlers(database, changes),
        variableHandlers(database, changes),
        webhookHandlers({ database, changes, cipher, publicUrl }),
        scheduleHandlers(database, changes, settings.limits),
        configurationHandlers(context, { database, changes, cipher, publicUrl }),
        directoryHandlers({
          database,
          changes,
          cipher,
          limits: settings.limits,
          resolveToken,
          fingerprints: () => listFingerprints(database, config.PENSTOCK_OPERATOR_KEY),
        }),
      ],
      resolveToken,
      readiness: { Postgres: () => database.answers(), ...cipher.readiness },
    };
  },
};
