import { PipelineService, type RunDocument } from '@penstock/api';
import { queryOptions, useQueries, useQuery } from '@tanstack/react-query';
import { call } from '../data/calls';
import type { Definition } from '../graph/model';
import { namesStep, stepTitlesIn, withStepTitles } from '../graph/step-names';
import { graphIn } from '../pipelines/queries';
import { useCan } from '../session/session';

const { getPipelineVersion } = PipelineService.method;

/** Queries with the same `sharedBy` and version are sent once. */
function definitionQuery(run: RunDocument, canRead: boolean, sharedBy = run.id) {
  const request = {
    pipeline: run.pipelineId ?? '',
    version: run.version ?? 0,
    candidateNumber: run.candidate ? run.candidateNumber : 0,
  };
  return queryOptions({
    queryKey: ['definition', sharedBy, request],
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

/** What a run reports, with its steps named. The graph is read only if a message names a step. */
export function useWithStepTitles(run: RunDocument, messages: string[]): string[] {
  const canRead = useCan()(getPipelineVersion);
  const query = definitionQuery(run, canRead && messages.some(namesStep), 'messages');
  const { data: titles } = useQuery({ ...query, select: titlesIn });
  return messages.map((message) => withStepTitles(message, titles));
}
