import { Code } from '@connectrpc/connect';
import { isFinal, RunService, type RunDocument } from '@penstock/api';
import { parseOwnJson } from '@penstock/json';
import { queryOptions, useQuery } from '@tanstack/react-query';
import { validate as isUuid } from 'uuid';
import { call } from '../data/calls';
import { hasCode } from '../data/transport';

const LIVE_RUN_MS = 700;
/** An ended run can still be replayed or discarded. */
const ENDED_RUN_MS = 4000;
/** A new run reaches history within two seconds. */
const TRIES_WHILE_NEW = 8;

function runQuery(id: string) {
  return queryOptions({
    queryKey: ['run', id],
    async queryFn({ signal }) {
      const { runJson } = await call(RunService.method.getRun, { id, asJson: true }, signal);
      return parseOwnJson<RunDocument>(runJson);
    },
    retry: (failures, error) =>
      failures < TRIES_WHILE_NEW && hasCode(error, Code.NotFound, Code.Unavailable),
    retryDelay: 400,
  });
}

/** Asks again for as long as the run can change. */
export function liveRunQuery(id: string) {
  return queryOptions({
    ...runQuery(id),
    refetchInterval({ state: { data: run } }) {
      if (!run || run.kind !== 'DURABLE') return false;
      return isFinal(run.status) ? run.status !== 'SUCCEEDED' && ENDED_RUN_MS : LIVE_RUN_MS;
    },
  });
}

export function useRun(id: string | undefined) {
  return useQuery({ ...runQuery(id ?? ''), enabled: Boolean(id), staleTime: Infinity });
}

/** The server does not list test runs. If the search text is a test run's id, this reads that run. */
export function useTestRun(text: string): RunDocument | undefined {
  const { data } = useQuery({ ...runQuery(text), enabled: isUuid(text), retry: false });
  return data?.kind === 'TEST' ? data : undefined;
}

export function durationOf({ startedAt, finishedAt }: RunDocument): number | undefined {
  return startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : undefined;
}
