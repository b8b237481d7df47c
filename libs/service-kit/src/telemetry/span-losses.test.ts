import { startFakeServer, useParts } from '@penstock/test-harness';
import { startTracing } from './tracing';

const keep = useParts();
afterEach(() => void vi.unstubAllEnvs());

test.each(['http/protobuf', 'http/json'])(
  'over %s, each lost span is counted, and each cause logged once',
  async (protocol) => {
    const collector = keep(await startFakeServer(() => ({ status: 404 })));
    const env = {
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_BSP_MAX_QUEUE_SIZE: '4',
      OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '2',
    };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const lost = { export_failed: 0, queue_full: 0 };
    const log = { warn: vi.fn() };
    const tracing = await startTracing('sample', {
      env,
      log,
      countLost: (cause, spans) => (lost[cause] += spans),
    });
    for (let index = 0; index < 10; index++) tracing.tracer.startSpan('hello').end();
    await tracing.close();

    // One batch leaves at once, and two more fill the queue.
    expect(lost).toEqual({ export_failed: 6, queue_full: 4 });
    expect(log.warn.mock.calls).toEqual([
      [{}, expect.stringContaining('faster than the collector')],
      [{ cause: 'Not Found' }, expect.stringContaining('could not be exported')],
    ]);
  },
);
