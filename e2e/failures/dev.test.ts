import { once } from 'node:events';
import http2 from 'node:http2';
import { identityOf } from '@penstock/local-stack';
import { Stack, Tenant, useParts } from '@penstock/test-harness';

const keep = useParts();

async function askGate(stack) {
  const order = { totalAmount: 120, country: 'BR', items: [{ sku: 'A-1', quantity: 2 }] };
  const body = { input: { order }, requirePipeline: true };
  return (await Tenant.demo(stack).rest('POST /api/triggers/order.pre', body)).status;
}

test('after kill -9 of the command alone, the next start stops what it left and keeps the key', async () => {
  const stack = await keep(new Stack({ examples: true, split: true })).start();
  const { pids, apiKey } = stack.dev;
  await stack.kill(['dev']);
  await stack.start();
  expect(Object.values(pids).filter((pid) => identityOf(pid))).toEqual([]);
  expect(stack.dev.apiKey).toBe(apiKey);
  expect(await askGate(stack)).toBe(200);
});

test('HTTP/2 callers that cancel, or keep a stream open, neither crash it nor hold up its stop', async () => {
  const stack = await keep(new Stack({ examples: true, split: true })).start();
  const session = http2.connect(stack.dev.url).on('error', () => {});
  const open = (path, type) => {
    const headers = {
      ':method': 'POST',
      ':path': path,
      'content-type': type,
      authorization: `Bearer ${stack.dev.apiKey}`,
    };
    return session
      .request(headers)
      .on('error', () => {})
      .resume();
  };
  const targets = [
    ['/api/triggers/order.pre', 'application/json'],
    ['/penstock.executor.v1.GateService/RunGate', 'application/grpc'],
    ['/penstock.executor.v1.GateService/RunGate', 'application/grpc-web'],
  ];
  const cancelled = Array.from({ length: 150 }, (_, index) => {
    const stream = open(...targets[index % targets.length]).end('{"input":{}}');
    setTimeout(() => stream.close(http2.constants.NGHTTP2_CANCEL), index);
    return new Promise((resolve) => stream.once('close', resolve));
  });
  await Promise.all(cancelled);
  expect(await askGate(stack)).toBe(200);

  const watch = open('/grpc.health.v1.Health/Watch', 'application/grpc').end(Buffer.alloc(5));
  await once(watch, 'response');
  expect(await stack.stop()).toBe('exit code 0');
  expect(stack.outputSinceReady).not.toContain('"level"');
  session.destroy();
});
