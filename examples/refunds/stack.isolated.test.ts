import { startTestStack, type TestStack } from 'penstock/testing';

let stack: TestStack;

beforeAll(async () => {
  stack = await startTestStack({ features: 'examples/refunds/features', forceReplay: true });
  for (const name of ['first', 'second', 'third']) {
    await stack.addMember(`${name}@example.com`, { groups: ['finance'] });
  }
});

afterAll(() => stack.close());

test('whoever asked for a refund cannot approve it, and one denial ends it', async () => {
  const runId = await stack.start('refund', {
    orderId: '1042',
    amount: 900,
    askedBy: 'first@example.com',
  });
  const { id, title } = await stack.request(runId);
  expect(title).toBe('Refund 900 for order 1042?');

  await expect(stack.answer(id, { action: 'approve', as: 'first@example.com' })).rejects.toThrow(
    'your own request',
  );
  await stack.answer(id, { action: 'approve', as: 'second@example.com' });
  await stack.answer(id, { action: 'deny', as: 'third@example.com' });
  expect((await stack.ended(runId)).output).toEqual({ refunded: false });
});
