import { create } from '@bufbuild/protobuf';
import { NOT_DURABLE, RunChangedSchema, runDigestOf, RunKind } from '@penstock/api';
import { inlineRowOf } from './rows';

const step = { type: 'validate', status: 'SUCCEEDED', output: null, logs: [], durationMs: 0.25 };
const RUN = {
  ...NOT_DURABLE,
  id: '0195f0a0-0000-7000-8000-000000000001',
  pipelineId: '0195f0a0-0000-7000-8000-000000000002',
  version: 3,
  kind: 'GATE',
  status: 'SUCCEEDED',
  errorClass: null,
  subject: null,
  correlationId: null,
  traceId: 'ab'.repeat(16),
  steps: [{ ...step, nodeId: 'a' }],
};

test.each([
  {},
  { subject: { type: 'order', id: 'größe 7' }, correlationId: 'cart' },
  { kind: 'TEST', version: null, pipelineId: null },
  {
    status: 'FAILED',
    steps: [
      { ...step, nodeId: 'a' },
      { ...step, nodeId: 'b', status: 'FAILED' },
    ],
  },
])('a run with %j is stored alike from its digest and from its text', (members) => {
  const run = { ...RUN, ...members };
  const changed = {
    runId: run.id,
    pipelineId: run.pipelineId ?? '',
    kind: RunKind[run.kind],
    runJson: JSON.stringify(run),
  };
  const withDigest = create(RunChangedSchema, { ...changed, digest: runDigestOf(run) });
  expect(inlineRowOf('acme', withDigest)).toMatchObject(
    inlineRowOf('acme', create(RunChangedSchema, changed)),
  );
});
