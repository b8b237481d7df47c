import type { Schema } from '@penstock/service-kit';
import { CreateExecutor } from './1798675200000-create-executor';
import { AddDurableRuns } from './1798704000000-add-durable-runs';
import { AddCodeRuns } from './1798761600000-add-code-runs';
import { AddRestores } from './1798768800000-add-restores';
import { AddWebhookDeliveries } from './1798772400000-add-webhook-deliveries';
import { AddDelegations } from './1798776000000-add-delegations';
import { AddPullRequests } from './1798779600000-add-pull-requests';
import { AddDescribedRuns } from './1798783200000-add-described-runs';
import { AddReplayOrder } from './1798791000000-add-replay-order';
import { IndexChildWorkflows } from './1798794000000-index-child-workflows';
import { AddEagerEntries } from './1798797600000-add-eager-entries';
import { AddAssumptions } from './1798884000000-add-assumptions';
import { AddQuotas } from './1798970400000-add-quotas';
import { AddGitHubPolls } from './1799056800000-add-github-polls';
import { AddPersonalData } from './1799143200000-add-personal-data';
import { AddFlows } from './1799229600000-add-flows';
import { AddEventPipelines } from './1799316000000-add-event-pipelines';
import { AddBlobs } from './1799402400000-add-blobs';

export const schema: Schema = {
  name: 'executor',
  entities: [],
  avoidsTableScans: true,
  migrations: [
    CreateExecutor,
    AddDurableRuns,
    AddCodeRuns,
    AddRestores,
    AddWebhookDeliveries,
    AddDelegations,
    AddPullRequests,
    AddDescribedRuns,
    AddReplayOrder,
    IndexChildWorkflows,
    AddEagerEntries,
    AddAssumptions,
    AddQuotas,
    AddGitHubPolls,
    AddPersonalData,
    AddFlows,
    AddEventPipelines,
    AddBlobs,
  ],
};
