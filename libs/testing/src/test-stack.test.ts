import { startFakeServer } from '@penstock/test-harness';
import { startTestStack } from './start-stack';
import { TestStack } from './test-stack';

test('a run that cannot be replayed is not waited for', async () => {
  const body = { status: 'PAUSED', errorClass: 'journal_mismatch', reasons: ['Entry 1 differs.'] };
  const server = await startFakeServer(() => ({ body }));
  const stack = new TestStack(server.url, 'key', '', () => server.close());
  await expect(stack.ended('paused')).rejects.toThrow('journal_mismatch. Entry 1 differs.');
  await stack.close();
});

test('a features folder that is not there starts no stack', async () => {
  await expect(startTestStack({ features: 'nowhere' })).rejects.toThrow('no features folder');
});
