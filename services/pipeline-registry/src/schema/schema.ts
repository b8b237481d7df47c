import type { Schema } from '@penstock/service-kit';
import { ApiKeys } from '../api-keys/store';
import { Pipelines, Versions } from '../catalog/pipelines';
import { Connections } from '../connections/store';
import { Groups, Members } from '../members/store';
import { Organizations } from '../organizations/store';
import { Reviews } from '../reviews/store';
import { Schedules } from '../schedules/store';
import { Secrets } from '../secrets/store';
import { Variables } from '../variables/store';
import { Webhooks } from '../webhooks/store';
import { CreateRegistry } from './1798675200000-create-registry';
import { AddTriggers } from './1798704000000-add-triggers';
import { AddCodePipelines } from './1798761600000-add-code-pipelines';
import { AddMembers } from './1798765200000-add-members';
import { AddWebhookSwitch } from './1798768800000-add-webhook-switch';
import { AddVerifyTokens } from './1798790400000-add-verify-tokens';
import { AddGatesAndEditions } from './1798794000000-add-gates-and-editions';
import { AddKeyMakers } from './1798795000000-add-key-makers';
import { AddDescriptorSets } from './1798970400000-add-descriptor-sets';
import { AddCodeNamespaces } from './1799143200000-add-code-namespaces';
import { AddRedaction } from './1799146800000-add-redaction';
import { AddFlows } from './1799229600000-add-flows';
import { AddSafeChanges } from './1799316000000-add-safe-changes';

export const schema: Schema = {
  name: 'registry',
  entities: [
    Organizations,
    ApiKeys,
    Pipelines,
    Versions,
    Secrets,
    Connections,
    Variables,
    Webhooks,
    Schedules,
    Members,
    Groups,
    Reviews,
  ],
  migrations: [
    CreateRegistry,
    AddTriggers,
    AddCodePipelines,
    AddMembers,
    AddWebhookSwitch,
    AddVerifyTokens,
    AddGatesAndEditions,
    AddKeyMakers,
    AddDescriptorSets,
    AddCodeNamespaces,
    AddRedaction,
    AddFlows,
    AddSafeChanges,
  ],
};
