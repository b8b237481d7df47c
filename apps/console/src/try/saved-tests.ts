import { Code } from '@connectrpc/connect';
import { PipelineService } from '@penstock/api';
import {
  compileGraph,
  Coverage,
  everyNode,
  graphsCalledBy,
  runSavedTest,
  savedTestsSchema,
  type Gap,
} from '@penstock/graph';
import { parseJson, type Json } from '@penstock/json';
import { useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import { call } from '../data/calls';
import { hasCode } from '../data/transport';
import { checkDraft } from '../editor/check';
import type { Definition } from '../graph/model';
import type { Mark, Overlay } from '../graph/overlay';
import { stepTitlesIn, withStepTitles, type StepTitles } from '../graph/step-names';
import { useVariables, valuesByName } from '../pipelines/queries';

/** How long the tests may run before the page is drawn again. */
const SLICE_MS = 10;

/** Runs a draft's saved tests in the browser, as a save would on the server. */
export function useSavedTests(definition: Definition, tests: Json[], isShown: boolean) {
  const variables = useVariables().data;
  // A draft can be too large to be a query's key, so a number that changes with it stands in.
  const inputsKey = useMemo(() => Math.random(), [definition, tests, variables]);
  const { data, error } = useQuery({
    queryKey: ['saved tests', inputsKey],
    queryFn: ({ signal }) => runAll(definition ?? null, tests, valuesByName(variables), signal),
    enabled: isShown && variables !== undefined && tests.length > 0,
    structuralSharing: false,
    gcTime: 0,
  });
  return { outcome: data, error, overlay: data?.overlay };
}

async function calleeNamed(pipeline: string) {
  const found = await call(PipelineService.method.getPipeline, { pipeline }).catch(
    (error: unknown) => {
      if (!hasCode(error, Code.NotFound)) throw error;
    },
  );
  if (!found?.pipeline || found.pipeline.code) return undefined;
  const { key, version, definitionJson } = found.pipeline;
  return { key, version, graph: compileGraph(parseJson(definitionJson)) };
}

async function runAll(
  definition: Json,
  tests: Json[],
  variables: Record<string, string>,
  signal: AbortSignal,
) {
  if (checkDraft(definition).violations.length > 0) {
    throw new Error("Fix the graph's faults first.");
  }
  const graph = compileGraph(definition);
  const { callees } = await graphsCalledBy(graph, calleeNamed);
  const coverage = new Coverage(definition);
  const titles = stepTitlesIn(definition);
  const results = [];
  let sliceEndsAt = 0;
  for (const test of savedTestsSchema.parse(tests)) {
    if (performance.now() > sliceEndsAt) {
      await new Promise((resolve) => setTimeout(resolve));
      signal.throwIfAborted();
      sliceEndsAt = performance.now() + SLICE_MS;
    }
    const result = await runSavedTest(graph, test, { variables, callees });
    coverage.add(result.steps);
    results.push({ ...result, failure: result.failure && withStepTitles(result.failure, titles) });
  }
  const gaps = coverage.gaps();
  return { results, overlay: coverageOverlay(definition, gaps), gaps: gapLines(titles, gaps) };
}

function coverageOverlay(definition: Json, gaps: Gap[]): Overlay {
  const marks = [...everyNode(definition)].map(({ fullId }): [string, Mark] => {
    const own = gaps.filter(({ nodeId }) => nodeId === fullId);
    if (own.some(({ kind }) => kind === 'node')) {
      return [fullId, { tone: 'bad', note: 'not tested' }];
    }
    return [
      fullId,
      own.length > 0 ? { tone: 'warn', note: 'partly tested' } : { tone: 'good', note: 'tested' },
    ];
  });
  return { nodes: new Map(marks), edges: new Map() };
}

function gapLines(titles: StepTitles, gaps: Gap[]): string[] {
  return gaps.map(({ nodeId, kind, name }) =>
    kind === 'node'
      ? `The step "${titles.get(nodeId)}"`
      : `${kind === 'row' ? 'Row' : `The ${kind}`} ${name} of "${titles.get(nodeId)}"`,
  );
}
