import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  compressionAlgorithms,
  credentials,
  loadPackageDefinition,
  Metadata,
  status,
} from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { PUBLIC_SERVICES } from '@penstock/api';
import {
  chain,
  eventually,
  nodes,
  ROOT,
  startFakeServer,
  Tenant,
  useParts,
  useStack,
} from '@penstock/test-harness';

const definitionJson = JSON.stringify(chain(nodes.atLeast(50)));

const { penstock } = loadPackageDefinition(
  loadSync(['penstock/registry/v1/pipelines.proto', 'penstock/executor/v1/gate.proto'], {
    includeDirs: [join(ROOT, 'proto')],
    enums: String,
  }),
);

// `npm run test:replay` runs this file again, with each service in a process of its own.
const stack = useStack();
const keep = useParts();
let owner;
beforeEach(async () => {
  owner = await Tenant.create(stack);
});

const metadata = () => Metadata.fromHttp2Headers({ authorization: `Bearer ${owner.apiKey}` });

const clientOf = (Service, options) =>
  keep(new Service(new URL(stack.dev.url).host, credentials.createInsecure(), options));

function grpcMethod(Service, name, options = {}) {
  const client = clientOf(Service, options);
  return (request) => promisify(client[name].bind(client))(request, metadata());
}

async function bufCurl(...args) {
  const common = [
    'curl',
    '--http2-prior-knowledge',
    '--header',
    `authorization: Bearer ${owner.apiKey}`,
  ];
  return (await promisify(execFile)(join(ROOT, 'node_modules/.bin/buf'), [...common, ...args]))
    .stdout;
}

test('@grpc/grpc-js creates a pipeline and calls the gate', async () => {
  const createPipeline = grpcMethod(penstock.registry.v1.PipelineService, 'createPipeline');
  const runGate = grpcMethod(penstock.executor.v1.GateService, 'runGate');
  const { pipeline } = await createPipeline({ key: 'js', trigger: 'js', definitionJson });
  expect(pipeline).toMatchObject({ version: 1, enabled: true });

  const large = `{"total":50,"id":1234567890123456789,"note":"${'x'.repeat(3_000_000)}"}`;
  const allowed = await runGate({ trigger: 'js', inputJson: large });
  expect([allowed.verdict, allowed.run.outputJson === large]).toEqual(['VERDICT_ALLOWED', true]);

  const compressing = { 'grpc.default_compression_algorithm': compressionAlgorithms.gzip };
  const runCompressed = grpcMethod(penstock.executor.v1.GateService, 'runGate', compressing);
  expect(await runCompressed({ trigger: 'js', inputJson: '{"total":1}' })).toMatchObject({
    verdict: 'VERDICT_REJECTED',
    run: { reasons: ['Too small'] },
  });
});

test('@grpc/grpc-js gets errors with their details, however many faults there are', async () => {
  const createPipeline = grpcMethod(penstock.registry.v1.PipelineService, 'createPipeline');
  const faulty = chain(
    ...Array.from({ length: 900 }, (_, index) => ({ id: `n${index}`, type: 'nö' })),
  );
  const error = await createPipeline({
    key: 'a',
    trigger: 'a',
    definitionJson: JSON.stringify(faulty),
  }).catch((each) => each);
  expect(error).toMatchObject({
    code: status.INVALID_ARGUMENT,
    details: expect.stringContaining('897 more'),
  });
  expect(error.metadata.get('grpc-status-details-bin').toString()).toMatch(
    /rpc\.ErrorInfo.*rpc\.BadRequest/s,
  );
});

test('@grpc/grpc-js is refused in mid-upload, time after time', async () => {
  const inputJson = 'x'.repeat(11_000_000);
  for (let attempt = 0; attempt < 30; attempt++) {
    const runGate = grpcMethod(penstock.executor.v1.GateService, 'runGate');
    await expect(runGate({ trigger: 'a', inputJson })).rejects.toMatchObject({
      code: status.RESOURCE_EXHAUSTED,
      details: expect.stringContaining('limit of 4 MiB'),
    });
  }
});

test("@grpc/grpc-js's cancellation ends the run", async () => {
  const partner = keep(await startFakeServer(() => undefined));
  const { id, trigger } = await owner.save(
    chain(nodes.request(partner.url, { timeoutMs: 30_000 })),
  );
  const gate = clientOf(penstock.executor.v1.GateService);
  const call = gate.runGate({ trigger, inputJson: '{}' }, metadata(), () => {});
  await eventually(() => expect(partner.received).toHaveLength(1));
  call.cancel();
  await eventually(async () => {
    const { executions } = (await owner.rest(`GET /api/pipelines/${id}/executions`)).body;
    expect(executions).toMatchObject([{ status: 'CANCELLED' }]);
  });
});

test.each(['grpc', 'grpcweb', 'connect'])(
  'buf curl does the same over %s, by reflection',
  async (protocol) => {
    const call = async (method, request) =>
      JSON.parse(
        await bufCurl(
          '--protocol',
          protocol,
          '--data',
          JSON.stringify(request),
          `${stack.dev.url}/${method}`,
        ),
      );
    await call('penstock.registry.v1.PipelineService/CreatePipeline', {
      key: protocol,
      trigger: protocol,
      definitionJson,
    });
    const request = { trigger: protocol, inputJson: '{"total":50}' };
    expect((await call('penstock.executor.v1.GateService/RunGate', request)).verdict).toBe(
      'VERDICT_ALLOWED',
    );
  },
);

test('every address describes all public services, and has its probes', async () => {
  for (const url of [stack.dev.url, ...Object.values(stack.dev.urls ?? {})]) {
    const listed = (await bufCurl('--list-services', url))
      .split('\n')
      .filter((name) => name.startsWith('penstock.'));
    expect(new Set(listed)).toEqual(new Set(PUBLIC_SERVICES.map(({ typeName }) => typeName)));
    expect(await bufCurl('--protocol', 'grpc', `${url}/grpc.health.v1.Health/Check`)).toContain(
      '"SERVING"',
    );
    for (const path of ['/healthz', '/readyz', '/metrics']) {
      expect((await fetch(url + path)).status).toBe(200);
    }
  }
});
