import { chain, nodes, Tenant, type Stack } from '@penstock/test-harness';
import { median, recorded, type Study, type StudyDependencies } from '../cases';
import { closedLoop } from '../closed-loop';
import { GRAPH, ORDER } from '../targets';
import { msEach, processorMs } from '../usage';

const IN_FLIGHT = 8;

interface Size {
  name: string;
  calls: number;
  definition: unknown;
  body: string;
  organizations: number;
}

const BASE = {
  calls: 4000,
  definition: GRAPH.definition,
  body: `{"input":${ORDER}}`,
  organizations: 1,
};

function withKilobytes(kilobytes: number): Size {
  const { order } = JSON.parse(ORDER);
  const body = JSON.stringify({ input: { order, earlier: Array(kilobytes - 1).fill(order) } });
  return { ...BASE, name: `${kilobytes} KB`, body, calls: Math.min(4000, 40_000 / kilobytes) };
}

/** Each sets one of ten members or, if `widens`, adds one more to the same object. */
function withNodes(length: number, widens: boolean): Size {
  const line = Array.from({ length }, (_, index) =>
    nodes.set(`seen.n${widens ? index : index % 10}`, index, `n${index}`),
  );
  const name = `${length} nodes${widens ? ', each adding a member' : ''}`;
  return { ...BASE, name, definition: chain(...line), calls: 40_000 / length };
}

function withOrganizations(organizations: number): Size {
  return { ...BASE, name: `${organizations} organizations`, organizations };
}

/** What a gate costs all processes, history included, as one thing at a time grows tenfold. */
export const growthStudy: Study = async (parts) => {
  const series = [
    [1, 10, 100, 1000].map(withKilobytes),
    [400, 4000].map(withKilobytes),
    [10, 100, 1000].map((length) => withNodes(length, false)),
    [10, 100, 1000].map((length) => withNodes(length, true)),
    [10, 100, 1000].map(withOrganizations),
  ];
  const rows = [];
  for (const sizes of series) {
    let before: number | undefined;
    for (const size of sizes) {
      const ms = await costOf(parts, size);
      rows.push({
        size: size.name,
        'processor ms': Number(ms.toFixed(2)),
        'times the row before': before && Number((ms / before).toFixed(1)),
      });
      before = ms;
    }
  }
  return rows;
};

async function costOf({ stack, rounds }: StudyDependencies, size: Size): Promise<number> {
  const callers = await callersFor(stack, size);
  const url = stack.dev.urls?.gate ?? stack.dev.url;
  const costs = [];
  let turn = 0;
  for (let round = 1; round <= rounds + 1; round++) {
    const before = processorMs(stack);
    await closedLoop({ url }, IN_FLIGHT, size.calls, (post) =>
      post('/api/triggers/grown', size.body, callers[turn++ % callers.length]?.apiKey),
    );
    await recorded(
      stack,
      callers.map(({ id }) => id),
      round * size.calls,
    );
    costs.push(Object.values(msEach(stack, before, size.calls)).reduce((sum, ms) => sum + ms));
  }
  return median(costs.slice(1));
}

async function callersFor(stack: Stack, { organizations, definition }: Size) {
  const callers = [];
  while (callers.length < organizations) {
    const tenant = await Tenant.create(stack);
    const { id } = await tenant.save(definition, { trigger: 'grown' });
    callers.push({ id, apiKey: tenant.apiKey });
  }
  return callers;
}
