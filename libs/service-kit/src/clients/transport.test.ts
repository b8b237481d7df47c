import { create, toBinary } from '@bufbuild/protobuf';
import { Code, createClient } from '@connectrpc/connect';
import { GateService, RunGateResponseSchema } from '@penstock/api';
import { reservePort } from '@penstock/local-stack';
import { startFakeServer, useParts } from '@penstock/test-harness';
import { createTransport } from './transport';

const keep = useParts();

async function gateAt(handle) {
  const server = keep(await startFakeServer(handle));
  const transport = keep(createTransport({ baseUrl: `${server.url}/base`, headers: { a: '1' } }));
  return { server, gate: createClient(GateService, transport) };
}

test('a call has its headers and its deadline, and goes under the base URL', async () => {
  const answer = create(RunGateResponseSchema, { verdict: 2, run: { reasons: ['Zu groß'] } });
  const body = Buffer.from(toBinary(RunGateResponseSchema, answer));
  const { server, gate } = await gateAt(() => ({
    headers: { 'content-type': 'application/proto' },
    body,
  }));
  expect(await gate.runGate({}, { headers: { b: '2' }, timeoutMs: 60_000 })).toEqual(answer);
  expect(server.received).toMatchObject([
    {
      url: `/base/${GateService.typeName}/RunGate`,
      headers: { a: '1', b: '2', 'connect-timeout-ms': '60000' },
    },
  ]);
});

test.each([
  ["Connect's error", () => ({ status: 404, body: { code: 'not_found' } }), Code.NotFound],
  ["a proxy's error", () => ({ status: 502, body: 'Bad gateway' }), Code.Unavailable],
  ["a proxy's page with 200", () => ({ body: '' }), Code.Unknown],
  ['a broken connection', (_, response) => void response.destroy(), Code.Aborted],
])('%s is an error with its code', async (_, handle, code) => {
  await expect((await gateAt(handle)).gate.runGate({})).rejects.toMatchObject({ code });
});

test('a call that is not answered ends at its deadline, or when it is cancelled', async () => {
  const { gate } = await gateAt(() => undefined);
  const late = gate.runGate({}, { timeoutMs: 20 });
  await expect(late).rejects.toMatchObject({ code: Code.DeadlineExceeded });
  const cancel = new AbortController();
  const cancelled = gate.runGate({}, { signal: cancel.signal });
  cancel.abort();
  await expect(cancelled).rejects.toMatchObject({ code: Code.Canceled });
});

test('a server that is away is UNAVAILABLE', async () => {
  const transport = keep(createTransport({ baseUrl: `http://127.0.0.1:${await reservePort()}` }));
  const calling = createClient(GateService, transport).runGate({});
  await expect(calling).rejects.toMatchObject({ code: Code.Unavailable });
});
