import assert from 'node:assert/strict';
import { compileGraph, runGraph, type Effects, type StepEffects } from '@penstock/graph';
import { parseJson, parseOwnJson, type JsonObject } from '@penstock/json';
import { median, type Study } from '../cases';
import { GRAPH, ORDER } from '../targets';

const RUNS = 200_000;

export const NO_EFFECTS: Effects & StepEffects = {
  beginStep: () => NO_EFFECTS,
  forElement: () => NO_EFFECTS,
  yieldTurn: () => undefined,
  request: () => Promise.reject(new Error('The graph makes no request')),
  act: async () => undefined,
  end() {},
};

/** The gate's graph on a parsed order, with a timed record of each step and nothing else. */
export const interpreterStudy: Study = async ({ rounds }) => {
  const graph = compileGraph(parseJson(JSON.stringify(GRAPH.definition)));
  const input = parseOwnJson<JsonObject>(ORDER);
  const options = {
    id: 'run',
    startedAt: new Date().toISOString(),
    input,
    inputBytes: ORDER.length,
    effects: NO_EFFECTS,
  };
  const { status, steps } = await runGraph(graph, options);
  assert.deepEqual([status, steps.length], ['SUCCEEDED', 10]);

  const rates = [];
  for (let round = 0; round <= rounds; round++) {
    const since = performance.now();
    for (let run = 0; run < RUNS; run++) await runGraph(graph, options);
    rates.push((1000 * RUNS) / (performance.now() - since));
  }
  return [{ case: 'The interpreter alone', 'per second': Math.round(median(rates.slice(1))) }];
};
