import { CodeRunService, invalidField } from '@penstock/api';
import { memberService } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import type { Adoption } from '../engines/code/adoption';
import type { Reports } from '../engines/code/reports';

const MOST_REPORTS = 500;
/** A worker's batch, before the one large step that may end it. */
const BATCH_BYTES = 32 * 1024 * 1024;

export function codeRunHandlers(adoption: Adoption, reports: Reports, limits: Limits) {
  const service = memberService(CodeRunService, {
    adoptRun: (request, call) => adoption.adopt(call, request),

    async verifyInvocation({ invocationId }, call) {
      await adoption.verify(call, invocationId);
      return {};
    },

    async reportRuns(request, { caller }) {
      if (request.reports.length > MOST_REPORTS) {
        throw invalidField('reports', `There can be at most ${MOST_REPORTS}.`);
      }
      return { receipts: await reports.store(caller.organizationId, request.reports) };
    },
  });
  return { ...service, maxRequestBytes: BATCH_BYTES + 4 * limits.maxPayloadBytes };
}
