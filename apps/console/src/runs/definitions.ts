import { PipelineService, type RunDocument } from '@penstock/api';
import { queryOptions, useQueries, useQuery } from '@tanstack/react-query';
import { call } from '../data/calls';
import { stepTitlesIn, type Definition } from '../graph/model';
import { graphIn } from '../pipelines/queries';
import { useCan } from '../session/session';

const { getPipelineVersion } = PipelineService.method;

function definitionQuery(run: RunDocument, canRead: boolean) {
  const request = {
    pipeline: run.pipelineId ?? '',
    version: run.version ?? 0,
    candidateNumber: run.candidate ? run.candidateNumber : 0,
  };
  return queryOptions({
    queryKey: ['definition', run.id, request],
    queryFn: async ({ signal }) =>
      (await call(getPipelineVersion, request, signal)).version?.definitionJson ?? 'null',
    enabled: canRead && !run.handler && request.pipeline !== '' && request.version > 0,
  });
}

/** The graph that a run followed, which for a canary's run is the candidate's. */
export function useDefinitionOf(run: RunDocument): Definition {
  const canRead = useCan()(getPipelineVersion);
  return useQuery({ ...definitionQuery(run, canRead), select: graphIn }).data;
}

const titlesIn = (definitionJson: string) => stepTitlesIn(graphIn(definitionJson));

/** The names of each run's steps, in the order of the runs. */
export function useStepTitlesOf(runs: RunDocument[]) {
  const canRead = useCan()(getPipelineVersion);
  return useQueries({
    queries: runs.map((run) => ({ ...definitionQuery(run, canRead), select: titlesIn })),
    combine: (all) => all.map(({ data }) => data),
  });
}
