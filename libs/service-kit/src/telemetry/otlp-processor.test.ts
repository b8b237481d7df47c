import { once } from 'node:events';
import http2 from 'node:http2';
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { emptyResource } from '@opentelemetry/resources';
import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { startFakeServer, useParts } from '@penstock/test-harness';
import fc from 'fast-check';
// oxlint-disable-next-line no-restricted-imports -- this is a package, and no project
import otlp from 'otlp-schema/build/src/generated/root.js';
import { OtlpSpanProcessor } from './otlp-processor';
import { spansTo } from './spans';
import { NO_TRACE, traceFrom } from './trace';
import { startTracing } from './tracing';

const keep = useParts();
afterEach(() => vi.unstubAllEnvs());

const BATCHING = { maxQueueSize: 4, maxExportBatchSize: 2, scheduledDelayMillis: 60_000 };

/** Which fields of an export hold messages of which some fields may be zero, by number. */
const NESTING = { 1: { 1: {}, 2: { 1: {}, 2: { 15: {} } } } };

/** A message as its fields, without the zeros that an encoder is free to leave out. */
function fieldsOf(bytes, nesting = NESTING) {
  const fields = [];
  for (const reader = new BinaryReader(bytes); reader.pos < reader.len;) {
    const [number, type] = reader.tag();
    const value = nesting[number]
      ? fieldsOf(reader.bytes(), nesting[number])
      : Buffer.from(reader.skip(type)).toString('hex');
    if (type !== WireType.Varint || value !== '00') fields.push([number, value]);
  }
  return fields;
}

function traceInto(send, batching = BATCHING, ended = []) {
  const transport = {
    send: async (request) => {
      await send(request);
      return { code: 0 };
    },
    shutdown: async () => {},
  };
  const processor = new OtlpSpanProcessor(transport, batching, () => {});
  const keeper = { onStart() {}, onEnd: (span) => ended.push(span) };
  const provider = new BasicTracerProvider({ spanProcessors: [processor, keeper] });
  return { processor, tracer: provider.getTracer('penstock') };
}

test("spans are encoded as OpenTelemetry's own serializer encodes them", async () => {
  const text = fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' });
  const value = fc.oneof(
    text,
    fc.boolean(),
    fc.integer(),
    fc.constant(1.5),
    fc.array(text, { maxLength: 2 }),
  );
  const headers = { traceparent: `00-${'ab'.repeat(16)}-${'09'.repeat(8)}-01`, tracestate: 'a=1' };
  const spans = fc.record({
    name: text,
    kind: fc.constantFrom(SpanKind.INTERNAL, SpanKind.SERVER, SpanKind.CONSUMER),
    attributes: fc.dictionary(fc.constantFrom('a', 'penstock.run.id', 'größe'), value),
    startTime: fc.tuple(fc.nat(4e9), fc.nat(999_999_999)),
    parent: fc.constantFrom(
      NO_TRACE,
      traceFrom((name) => headers[name]),
    ),
    status: fc.constantFrom(
      { code: SpanStatusCode.UNSET },
      { code: SpanStatusCode.ERROR, message: 'http' },
    ),
  });
  const isAlike = async (all) => {
    const [sent, ended] = [[], []];
    const batching = { ...BATCHING, maxExportBatchSize: 4 };
    const { tracer, processor } = traceInto(async (each) => sent.push(each), batching, ended);
    for (const { name, parent, status, ...options } of all) {
      tracer
        .startSpan(name, options, parent)
        .setStatus(status)
        .end([options.startTime[0] + 1, 5]);
    }
    await processor.shutdown();
    expect(fieldsOf(sent[0].bytes)).toEqual(
      fieldsOf(ProtobufTraceSerializer.serializeRequest(ended)),
    );
  };
  const lists = fc.array(spans, { minLength: 1, maxLength: 4 });
  await fc.assert(fc.asyncProperty(lists, isAlike), { seed: 19, numRuns: 200 });
});

// `otlp-schema` is a release of OpenTelemetry's serializer that has code generated from OTLP's protos.
const ExportRequest = otlp.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;

/** Decodes an export by OTLP's own schema, as a collector would. */
function spansIn(bytes) {
  const { resourceSpans } = ExportRequest.toObject(ExportRequest.decode(bytes), {
    longs: String,
    bytes: String,
    defaults: true,
  });
  return resourceSpans[0].scopeSpans[0].spans.map((span) => ({
    ...span,
    attributes: span.attributes.toSorted((left, right) => left.key.localeCompare(right.key)),
  }));
}

test("spans from templates say what the SDK's would, also when a template is used again", async () => {
  const text = fc.string({ unit: 'grapheme', maxLength: 200, size: 'max' });
  const attributesOf = (...keys) =>
    fc.dictionary(fc.constantFrom(...keys), fc.oneof(text, fc.integer(), fc.boolean()));
  const template = fc.record({
    name: text,
    kind: fc.constantFrom(undefined, SpanKind.CONSUMER),
    status: fc.constantFrom(undefined, { code: SpanStatusCode.ERROR, message: 'http' }),
    attributes: attributesOf('penstock.step.id', 'größe'),
  });
  const span = fc.record({
    id: fc.constant('0a'.repeat(8)),
    template,
    shared: fc.option(fc.record({ attributes: attributesOf('penstock.run.id') }), {
      nil: undefined,
    }),
    startedAt: fc.integer({ min: 1.7e12, max: 1.9e12 }),
    durationMs: fc.nat(400_000).map((quarters) => quarters / 4),
    tracestate: fc.constantFrom(undefined, 'a=1'),
  });
  const traceparent = `00-${'ab'.repeat(16)}-${'09'.repeat(8)}-01`;
  const origin = { resource: emptyResource(), instrumentationScope: { name: 'penstock' } };
  const isAlike = async (all) => {
    const [sent, ended] = [[], []];
    const batching = { ...BATCHING, maxQueueSize: 8, maxExportBatchSize: 8 };
    const { processor } = traceInto(async (each) => sent.push(each), batching);
    const writers = [
      processor.spansOf(origin),
      spansTo({ onEnd: (each) => ended.push(each) }, origin),
    ];
    for (const { tracestate, ...each } of [...all, ...all]) {
      const parent = traceFrom((name) => ({ traceparent, tracestate })[name]);
      for (const spans of writers) spans.write(each, parent);
    }
    await processor.shutdown();
    expect(spansIn(sent[0].bytes)).toEqual(
      spansIn(ProtobufTraceSerializer.serializeRequest(ended)),
    );
  };
  const lists = fc.array(span, { minLength: 1, maxLength: 4 });
  await fc.assert(fc.asyncProperty(lists, isAlike), { seed: 20, numRuns: 200 });
});

test('while the collector hangs, spans past the queue are dropped, and the others follow', async () => {
  const sent = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const { tracer, processor } = traceInto(({ spans }) => sent.push(spans) && released);
  for (let count = 0; count < 20; count++) tracer.startSpan('step').end();
  expect(sent).toEqual([2]);
  release();
  await processor.shutdown();
  expect(sent).toEqual([2, 2, 2]);
});

/** Gives the names of the spans in an export. */
const namesIn = (bytes) =>
  fieldsOf(bytes)[0][1][1][1]
    .filter(([number]) => number === 2)
    .map(([, span]) => Buffer.from(new Map(span).get(5).slice(2), 'hex').toString());

async function exportOneSpan(protocol, url) {
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
    OTEL_EXPORTER_OTLP_HEADERS: 'team=shop',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const tracing = await startTracing('sample', { env, log: console, countLost() {} });
  tracing.tracer.startSpan('hello').end();
  await tracing.close();
}

test('an export over HTTP goes where the variables say, with their headers', async () => {
  const collector = keep(await startFakeServer(() => ({})));
  await exportOneSpan('http/protobuf', collector.url);
  const [{ url, headers, bytes }] = collector.received;
  expect([url, headers['content-type'], headers.team, namesIn(bytes)]).toEqual([
    '/v1/traces',
    'application/x-protobuf',
    'shop',
    ['hello'],
  ]);
});

test('and so does one over gRPC', async () => {
  const received = [];
  const answer = async (request, response) => {
    const frame = Buffer.concat(await request.toArray());
    received.push([request.url, request.headers.team, namesIn(frame.subarray(5))]);
    response.addTrailers({ 'grpc-status': '0' });
    response.writeHead(200, { 'content-type': 'application/grpc' }).end(Buffer.alloc(5));
  };
  const server = http2.createServer((request, response) => void answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  keep({ close: () => void server.close() });
  await exportOneSpan('grpc', `http://127.0.0.1:${server.address().port}`);
  expect(received).toEqual([
    ['/opentelemetry.proto.collector.trace.v1.TraceService/Export', 'shop', ['hello']],
  ]);
});
