import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { startTestStack, type TestStack } from 'penstock/testing';

let stack: TestStack;

// Every outside system. It has no car in Venice.
async function answer(request, response) {
  const body = await json(request);
  const refuses = request.url === '/car/book' && body.city === 'Venice';
  response.writeHead(refuses ? 409 : 200).end(refuses ? 'Not possible' : '{"id":"1"}');
}

const outside = createServer((request, response) => void answer(request, response));

beforeAll(async () => {
  await once(outside.listen(0, '127.0.0.1'), 'listening');
  stack = await startTestStack({
    features: 'examples/code-pipelines/features',
    forceReplay: true,
    env: { EXAMPLE_URL: `http://127.0.0.1:${outside.address().port}` },
  });
});

afterAll(async () => {
  await stack.close();
  outside.close();
});

test('the last item is sold once, and a return puts it back', async () => {
  await stack.call('stock', 'add', 1, 'A');
  const sales = await Promise.all([1, 2, 3].map(() => stack.run('sell', { sku: 'A' })));
  expect(sales.filter(({ output }) => output.sold)).toHaveLength(1);

  const id = await stack.start('return', { sku: 'A' }, { targetKey: 'R-1' });
  await stack.call('return', 'received', {}, 'R-1');
  expect((await stack.ended(id)).output).toBe('received');
  expect(await stack.call('return', 'status', {}, 'R-1')).toBe('received');
  expect(await stack.call('stock', 'left', {}, 'A')).toBe(1);
});

test('a trip is booked whole, or not at all', async () => {
  expect((await stack.run('book-trip', { city: 'Oslo' })).summary).toBe('Booked a trip to Oslo');
  const { status, reasons, steps } = await stack.run('book-trip', { city: 'Venice' });
  expect([status, reasons]).toEqual(['FAILED', ['Not possible']]);
  expect(steps.map(({ nodeId }) => nodeId).slice(2)).toEqual([
    'book car',
    'undo car',
    'undo hotel',
    'undo flight',
  ]);
});

test('mails that are sent together each get a turn of their own', async () => {
  const runs = await Promise.all(
    [1, 2, 3, 4].map(() => stack.run('send-mail', { to: 'a@example.com' })),
  );
  const turns = runs.map(({ output }) => output.turnAt).toSorted((left, right) => left - right);
  for (const [index, turn] of turns.slice(1).entries()) {
    expect(turn - turns[index]).toBeGreaterThanOrEqual(200);
  }
});
