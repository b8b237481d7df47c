import { CodeRunService, invalidField } from '@penstock/api';
import { memberService } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import type { Adoption } from '../engines/code/adoption';
import { checkpointContentOf, saveCheckpoint } from '../engines/code/checkpoints';
import type { Reports } from '../engines/code/reports';
import type { EffectStore } from '../runs/store/effect-store';
import type { RunReader } from '../runs/store/reader';
import { origins } from './helpers/origins';

const MOST_REPORTS = 500;
/** The size of a worker's batch of reports, not counting one large step that may come last. */
const BATCH_BYTES = 32 * 1024 * 1024;

interface CodeRunsApiDependencies {
  adoption: Adoption;
  reports: Reports;
  reader: RunReader;
  effects: EffectStore;
}

export function codeRunHandlers(deps: CodeRunsApiDependencies, limits: Limits) {
  const { adoption, reports, effects } = deps;
  const { originOf } = origins(deps.reader);
  const service = memberService(CodeRunService, {
    adoptRun: (request, call) => adoption.adopt(call, request),

    async verifyInvocation({ invocationId }, call) {
      await adoption.verify(call, invocationId);
      return {};
    },

    async saveCheckpoint(request, call) {
      await saveCheckpoint(effects, (await originOf(call, request)).run, request);
      return {};
    },

    getCheckpoint: async (request, call) => ({
      content: await checkpointContentOf(effects, (await originOf(call, request)).run),
    }),

    async reportRuns(request, { caller }) {
      if (request.reports.length > MOST_REPORTS) {
        throw invalidField('reports', `There can be at most ${MOST_REPORTS}.`);
      }
      return { receipts: await reports.store(caller.organizationId, request.reports) };
    },
  });
  return { ...service, maxRequestBytes: BATCH_BYTES + 4 * limits.maxPayloadBytes };
}
