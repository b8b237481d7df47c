import { isFinal, RequestService, type RunDocument } from '@penstock/api';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { call, LIVE_MS } from '../data/calls';
import { RequestList } from '../inbox/request-list';
import { useCan } from '../session/session';
import { turnsOf } from './rows';

const { listRequests } = RequestService.method;

/** What a run and its agents' turns are waiting for people to answer. */
export function RunRequests({ run }: { run: RunDocument }) {
  const runIds = [run, ...turnsOf(run).filter(({ status }) => !isFinal(status))].map(
    ({ id }) => id,
  );
  const { data } = useQuery({
    queryKey: ['requests of runs', runIds],
    enabled: useCan()(listRequests),
    async queryFn({ signal }) {
      const pages = await Promise.all(
        runIds.map((runId) => call(listRequests, { runId, status: 'PENDING' }, signal)),
      );
      return pages.flatMap(({ requests }) => requests);
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: ({ state }) => (!run.finishedAt || Boolean(state.data?.length)) && LIVE_MS,
  });
  return data && <RequestList requests={data} isInRun />;
}
