import { fields, MetricsService } from '@penstock/api';
import { checked, memberService, type Database, type Directory } from '@penstock/service-kit';
import { z } from 'zod';
import { measureOf } from './histogram';
import { readRollups, WHOLE_RUN, type NodeBin } from './rollups';

const queryRule = z.object({
  version: z.int().min(0),
  since: fields.timestamp.optional(),
  until: fields.timestamp.optional(),
});

export function metricsHandlers(database: Database, directory: Directory) {
  return memberService(MetricsService, {
    async getPipelineMetrics(request, call) {
      const range = checked(queryRule, request);
      const { id: pipelineId } = await directory.pipeline(call, request.pipeline);
      const bins = await database.use((sql) =>
        readRollups(sql, call.caller.organizationId, { pipelineId, ...range }),
      );
      return {
        runs: measureOf(bins.filter(({ nodeId }) => nodeId === WHOLE_RUN)),
        versions: groupsOf(bins, 'version').map(([version, its]) => ({ version, ...byNode(its) })),
      };
    },
  });
}

function byNode(bins: NodeBin[]) {
  const measures = groupsOf(bins, 'nodeId').map(([nodeId, its]) => ({
    nodeId: nodeId.toWellFormed(),
    measure: measureOf(its),
  }));
  return {
    runs: measures.find(({ nodeId }) => nodeId === WHOLE_RUN)?.measure,
    steps: measures.filter(({ nodeId }) => nodeId !== WHOLE_RUN),
  };
}

function groupsOf<Key extends keyof NodeBin>(
  bins: NodeBin[],
  key: Key,
): [NodeBin[Key], NodeBin[]][] {
  const groups = new Map<NodeBin[Key], NodeBin[]>();
  for (const bin of bins) {
    const group = groups.get(bin[key]) ?? [];
    groups.set(bin[key], group);
    group.push(bin);
  }
  return [...groups];
}
