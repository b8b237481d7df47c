import { chain, interpret } from '@penstock/test-harness';

test.each([
  ['18:30', 'gte', '17:00', 'then'],
  ['09:05', 'gte', '17:00', 'else'],
  ['17:00:00', 'gte', '17:00', 'then'],
  ['17:00:00', 'gt', '17:00', 'else'],
  ['17:00:01', 'gt', '17:00', 'then'],
  ['00:00', 'lt', '23:59:59', 'then'],
  [null, 'lt', '17:00', 'else'],
  ['9:05', 'lt', '17:00', 'unknown'],
  ['18:60', 'gt', '17:00', 'unknown'],
  [1830, 'gt', '17:00', 'unknown'],
  ['2027-03-01T18:30:00Z', 'gt', '17:00', 'unknown'],
  ['18:30', 'gt', '2027-03-01', 'unknown'],
])('%j %s %j', async (at, op, limit, branch) => {
  for (const other of [{ value: limit }, { valueFrom: 'limit' }]) {
    const graph = chain({
      id: 'late',
      type: 'if',
      config: { conditions: { field: 'at', op, ...other } },
    });
    expect((await interpret(graph, { at, limit })).steps[0].branch).toBe(branch);
  }
});
