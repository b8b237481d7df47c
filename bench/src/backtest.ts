import assert from 'node:assert/strict';
import { Tenant, type Stack } from '@penstock/test-harness';
import { recorded, type Workload } from './cases';
import { SPANS_PER_RUN } from './gate';
import { percentile, type SendLoad } from './h2load';
import { GRAPH, overRest } from './targets';

const RUNS = 10_000;
const GATE_CALLS = 2000;

/** A backtest in which every run changes, alone and then beside calls to the gate. */
export async function backtestWorkload(stack: Stack, send: SendLoad): Promise<Workload> {
  const owner = await Tenant.create(stack);
  const { id } = await owner.save(GRAPH.definition, GRAPH);
  const gate = overRest(stack.dev.urls?.gate ?? stack.dev.url, `Bearer ${owner.apiKey}`);
  await send(gate, 50, RUNS);
  await recorded(stack, id, RUNS);

  const last = GRAPH.definition.nodes.at(-1);
  const mark = {
    id: 'mark',
    type: 'transform',
    config: { set: [{ target: 'seen', value: true }] },
  };
  const definition = {
    nodes: [...GRAPH.definition.nodes, mark],
    edges: [...GRAPH.definition.edges, { from: last?.id, to: mark.id }],
  };
  async function backtest(): Promise<number> {
    const since = performance.now();
    const { body } = await owner.rest(`POST /api/pipelines/${id}/backtest`, {
      definition,
      limit: RUNS,
    });
    assert.deepEqual([body.total, body.changed], [RUNS, RUNS]);
    return performance.now() - since;
  }

  async function gateDuringBacktests() {
    const calling = send(gate, 1, GATE_CALLS);
    const hasEnded = () => Promise.race([calling.then(() => true), backtest().then(() => false)]);
    while (!(await hasEnded()));
    // The last one has to end before the next is timed, and this takes longer than what is left of it.
    await backtest();
    return calling;
  }

  return {
    cases: [],
    totals: async () => ({ runs: RUNS, spans: RUNS * SPANS_PER_RUN }),
    async afterwards(rounds) {
      const samples = [];
      for (let round = 0; round < rounds; round++) {
        samples.push({
          ms: await backtest(),
          alone: await send(gate, 1, GATE_CALLS),
          beside: await gateDuringBacktests(),
        });
      }
      const median = (figures: (number | undefined)[]) =>
        percentile(figures.map(Number), 0.5).toFixed(2);
      const latency = (loads: { p50Ms?: number; p99Ms?: number }[]) =>
        `p50 ${median(loads.map(({ p50Ms }) => p50Ms))} ms and p99 ${median(loads.map(({ p99Ms }) => p99Ms))} ms`;
      return [
        `A backtest of ${RUNS} runs took ${median(samples.map(({ ms }) => ms / 1000))} s.`,
        `The gate had ${latency(samples.map(({ alone }) => alone))} alone,`,
        `and ${latency(samples.map(({ beside }) => beside))} during one.`,
      ].join(' ');
    },
  };
}
