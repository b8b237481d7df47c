import { useQuery } from '@connectrpc/connect-query';
import { RunService, type Pipeline, type RunDocument } from '@penstock/api';
import { parseOwnJson, type Json } from '@penstock/json';
import { useMemo, useState } from 'react';
import { useSearch } from '../data/search';
import { useRun } from '../runs/queries';

const RECENT_RUNS = 20;

/** The input to test with, and to suggest paths from. It starts as that of `?run=`, or of the latest run. */
export function useSample(pipeline: Pipeline | undefined) {
  const [search, setSearch] = useSearch();
  const request = { pipeline: pipeline?.id, pageSize: RECENT_RUNS, asJson: true };
  const page = useQuery(RunService.method.listRuns, request, {
    enabled: pipeline !== undefined,
    staleTime: Infinity,
  }).data;
  const recent = useMemo(
    () => page?.runsJson.map((json) => parseOwnJson<RunDocument>(json)) ?? [],
    [page],
  );
  const run = useRun(search('run') || recent[0]?.id).data;
  const [typed, setTyped] = useState<{ value: Json | undefined; origin: string | undefined }>();
  // A run that loads after the typing has begun must not reset the form.
  const origin = typed ? typed.origin : run?.id;
  return {
    value: typed ? typed.value : run?.input,
    set: (value: Json | undefined) => setTyped({ value, origin }),
    /** The id of the run whose input the value began as. */
    origin,
    /** Where it, and the replies to requests, were taken from. */
    run,
    isTyped: typed !== undefined,
    recent,
    takeFrom(runId: string) {
      setTyped(undefined);
      setSearch({ run: runId });
    },
  };
}

export type Sample = ReturnType<typeof useSample>;
