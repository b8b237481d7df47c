import assert from 'node:assert/strict';
import { compileGraph, runGraph } from '@penstock/graph';
import { printJson, type JsonObject } from '@penstock/json';
import { median, recorded, type Study, type StudyDependencies } from '../cases';
import { gateTenant, urlOf } from '../load/bystander';
import { overRest } from '../targets';
import { NO_EFFECTS } from './interpreter';

const SAMPLE_MS = 500;
const CALLS = 6400;

interface Workload {
  name: string;
  definition: JsonObject;
  /** Each with the `out` that it must give. */
  inputs: [JsonObject, number][];
}

const oneStep = (type: string, config: JsonObject) => ({ steps: [{ id: 'rule', type, config }] });

/** A row for each state, band of weight and tier. The inputs are spread over all the rows. */
function table(states: number, bands: number): Workload {
  const cells = Array.from({ length: states * bands * 2 }, (_, out) => ({
    state: `S${out % states}`,
    low: 10 * (Math.floor(out / states) % bands),
    tier: out < states * bands ? 'standard' : 'gold',
    out,
  }));
  const definition = oneStep('decision-table', {
    inputs: [
      { name: 'state', type: 'text', from: 'state' },
      { name: 'weight', type: 'number', from: 'weight' },
      { name: 'tier', type: 'text', from: 'tier' },
    ],
    outputs: [{ name: 'out', type: 'number', target: 'out' }],
    rows: cells.map(({ state, low, tier, out }) => ({
      state,
      weight: `[${low}..${low + 10})`,
      tier,
      out,
    })),
  });
  const inputs = cells.map(({ state, low, tier, out }): [JsonObject, number] => [
    { state, weight: low + 2.5, tier },
    out,
  ]);
  const spread = inputs.map((own, index) => inputs[(index * 7919) % inputs.length] ?? own);
  return { name: `A table of ${cells.length} rows`, definition, inputs: spread };
}

function taxByLine(): Workload {
  const formula = 'sum(items.map(i, round(i.price * i.quantity * i.taxRate, 2)))';
  const items = Array.from({ length: 100 }, (_, index) => ({
    price: (1999 + index * 37) / 100,
    quantity: 1 + (index % 7),
    taxRate: 0.18,
  }));
  const cents = items.reduce(
    (sum, { price, quantity }) => sum + Math.round((Math.round(price * 100) * quantity * 18) / 100),
    0,
  );
  const definition = oneStep('transform', { set: [{ target: 'out', formula }] });
  return { name: 'A formula over 100 lines', definition, inputs: [[{ items }, cents / 100]] };
}

/** Decision tables and a formula: in the interpreter alone, through the gate, and as they are saved. */
export const rulesStudy: Study = async (deps) => {
  const rows = [];
  for (const workload of [table(10, 5), table(25, 200), taxByLine()]) {
    if (!deps.isWanted(workload.name)) continue;
    rows.push({
      case: workload.name,
      'µs alone': await timeAlone(deps, workload),
      ...(await throughGate(deps, workload)),
    });
  }
  return rows;
};

async function timeAlone(
  { rounds }: StudyDependencies,
  { definition, inputs }: Workload,
): Promise<number> {
  const graph = compileGraph(definition);
  const sized = inputs.map(([input, out]) => ({ input, out, inputBytes: printJson(input).length }));
  const times = [];
  for (let round = 0; round <= rounds; round++) {
    const since = performance.now();
    let runs = 0;
    while (performance.now() - since < SAMPLE_MS) {
      for (const { input, inputBytes, out } of sized) {
        const { output } = await runGraph(graph, {
          id: 'run',
          startedAt: '',
          input,
          inputBytes,
          effects: NO_EFFECTS,
        });
        assert.equal(output.out, out);
      }
      runs += sized.length;
    }
    times.push((1000 * (performance.now() - since)) / runs);
  }
  return Number(median(times.slice(1)).toFixed(1));
}

async function throughGate(
  { stack, send, rounds }: StudyDependencies,
  { definition, inputs }: Workload,
) {
  const { id, tenant, authorization } = await gateTenant(stack, definition);
  const target = overRest(urlOf(stack, 'gate'), authorization, printJson(inputs.at(-1)?.[0]));
  const rates: number[] = [];
  const savesMs: number[] = [];
  for (let round = 1; round <= rounds + 1; round++) {
    rates.push((await send(target, 64, CALLS)).perSecond);
    await recorded(stack, id, round * CALLS);
    const since = performance.now();
    await tenant.save(definition);
    savesMs.push(performance.now() - since);
  }
  return {
    'gate calls a second': Math.round(median(rates.slice(1))),
    'ms to save': Math.round(median(savesMs)),
  };
}
