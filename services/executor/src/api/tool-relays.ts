import { createClient, type Transport } from '@connectrpc/connect';
import { AuditService, PipelineService, RunService } from '@penstock/api';
import { forwarding, rpcService } from '@penstock/service-kit';

/**
 * The reads that the built-in tools make of other services, since a worker reaches only the runner.
 * Each service checks the worker's key again.
 */
export function toolRelays(registry: Transport, observability: Transport) {
  const runs = createClient(RunService, observability);
  const audit = createClient(AuditService, observability);
  const pipelines = createClient(PipelineService, registry);
  const { listCodeProblems } = PipelineService.method;
  const problemsOnly = {
    ...PipelineService,
    methods: [listCodeProblems],
    method: { listCodeProblems },
  };
  return [
    rpcService(RunService, {
      getRun: (request, call) => runs.getRun(request, forwarding(call)),
      listRuns: (request, call) => runs.listRuns(request, forwarding(call)),
    }),
    rpcService(AuditService, {
      listAuditEntries: (request, call) => audit.listAuditEntries(request, forwarding(call)),
    }),
    rpcService(problemsOnly, {
      listCodeProblems: (request, call) => pipelines.listCodeProblems(request, forwarding(call)),
    }),
  ].map((service) => ({ ...service, isRelay: true }));
}
