import { create, toBinary } from '@bufbuild/protobuf';
import { GateService, RunGatesRequestSchema } from '@penstock/api';
import { chain, nodes } from '@penstock/test-harness';
import { median, recorded, type Study, type StudyDependencies } from '../cases';
import { closedLoop } from '../closed-loop';
import type { Target } from '../h2load';
import { GRAPH, ORDER, orderOf, overRest } from '../targets';
import { gateTenant, urlOf } from './bystander';

interface Shape {
  name: string;
  /** How many calls one sample has. */
  calls: number;
  definition?: unknown;
  target?: (url: string, authorization: string) => Target;
  inFlight?: number;
  runsPerCall?: number;
}

const TOO_SMALL = ORDER.replace(/"totalAmount":[\d.]+/, '"totalAmount":12');

/** By turns, a check of the order and a write to it. */
const HUNDRED_NODES = Array.from({ length: 100 }, (_, index) => {
  const conditions = { field: `order.items.${index % 5}.quantity`, op: 'lte', value: 10 + index };
  const check = { id: `n${index}`, type: 'validate', config: { conditions } };
  return index % 2 === 0 ? check : nodes.set(`order.attributes.n${index}`, index, `n${index}`);
});

function manyInputs(count: number): Shape {
  const inputs = Array.from({ length: count }, () => ({ inputJson: ORDER }));
  const request = create(RunGatesRequestSchema, { trigger: GRAPH.trigger, inputs });
  return {
    name: `RunGates, ${count} inputs a call`,
    calls: 12_000 / count,
    inFlight: 2,
    runsPerCall: count,
    target: (url, authorization) => ({
      url: `${url}/${GateService.typeName}/RunGates`,
      headers: { authorization, 'content-type': 'application/proto' },
      body: toBinary(RunGatesRequestSchema, request),
    }),
  };
}

const SHAPES: Shape[] = [
  { name: 'The usual order', calls: 12_800 },
  {
    name: 'Rejections',
    calls: 12_800,
    target: (...server) => ({ ...overRest(...server, TOO_SMALL), status: 422 }),
  },
  { name: '100 nodes', calls: 3200, definition: chain(...HUNDRED_NODES) },
  {
    name: 'An order of 50 KB',
    calls: 960,
    target: (...server) => overRest(...server, orderOf(49)),
  },
  manyInputs(10),
  manyInputs(1000),
];

/** The gate's rate on other graphs and orders than its usual one, each until history has them all. */
export const shapesStudy: Study = async (deps) => {
  const rows = [];
  for (const shape of SHAPES) {
    if (deps.isWanted(shape.name)) rows.push({ case: shape.name, ...(await rateOf(deps, shape)) });
  }
  for (const organizations of [1, 100]) {
    const name = `${organizations} organizations, from a Node client`;
    if (deps.isWanted(name)) rows.push({ case: name, ...(await rateAmong(deps, organizations)) });
  }
  return rows;
};

/** The first sample warms up. */
async function medians(rounds: number, sample: (round: number) => Promise<[number, number]>) {
  const samples: [number, number][] = [];
  for (let round = 1; round <= rounds + 1; round++) samples.push(await sample(round));
  const [rates, lagsMs] = [0, 1].map((at) => samples.slice(1).map((each) => each[at] ?? 0));
  return {
    'runs a second': Math.round(median(rates ?? [])),
    'history lag ms': Math.round(median(lagsMs ?? [])),
  };
}

async function rateOf({ stack, send, rounds }: StudyDependencies, shape: Shape) {
  const { calls, definition, target = overRest, inFlight = 64, runsPerCall = 1 } = shape;
  const { id, authorization } = await gateTenant(stack, definition);
  return medians(rounds, async (round) => {
    const load = await send(target(urlOf(stack, 'gate'), authorization), inFlight, calls);
    const lagMs = await recorded(stack, id, round * calls * runsPerCall, 'count');
    return [load.perSecond * runsPerCall, lagMs];
  });
}

/** h2load cannot vary its key. */
async function rateAmong({ stack, rounds }: StudyDependencies, organizations: number) {
  const calls = 8000;
  const callers: Awaited<ReturnType<typeof gateTenant>>[] = [];
  while (callers.length < organizations) callers.push(await gateTenant(stack));
  const [ids, body] = [callers.map(({ id }) => id), `{"input":${ORDER}}`];
  let turn = 0;
  return medians(rounds, async (round) => {
    const load = await closedLoop({ url: urlOf(stack, 'gate') }, 64, calls, (post) =>
      post(`/api/triggers/${GRAPH.trigger}`, body, callers[turn++ % organizations]?.tenant.apiKey),
    );
    return [load.perSecond, await recorded(stack, ids, round * calls)];
  });
}
