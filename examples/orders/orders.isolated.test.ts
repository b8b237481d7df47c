import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { cleanEnv, startTraceReceiver, useParts } from '@penstock/test-harness';

const keep = useParts();
let story;
let spans;

beforeAll(async () => {
  const collector = keep(await startTraceReceiver());
  const env = { ...cleanEnv(), ...collector.env };
  story = await promisify(execFile)(process.execPath, ['dist/orders/story.js'], { env });
  spans = collector.spans;
});

/**
 * On a busy computer, Penstock's parts miss each other for long enough to say so as they start or stop.
 * Such a line lies outside the time of the orders' traces. Its error is an outage's, and so has no stack.
 */
function isSlowStartOrStop(line) {
  const { level, time, msg, err } = line.startsWith('{') ? JSON.parse(line) : {};
  const isOutage = level === 'warn' && msg.endsWith(', and will keep trying') && !err.stack;
  const orders = new Set(spans.flatMap((span) => (span.name === 'PlaceOrder' ? span.traceId : [])));
  const starts = spans
    .filter(({ traceId }) => orders.has(traceId))
    .map((span) => Number(span.startTimeUnixNano) / 1e6);
  const at = Date.parse(time);
  return isOutage && (at < Math.min(...starts) || at > Math.max(...starts));
}

test('one order is rejected, one is shipped, and one is cancelled and undone', () => {
  const { stdout, stderr } = story;
  expect(stderr.split('\n').filter((line) => line && !isSlowStartOrStop(line))).toEqual([]);
  expect(stdout).toContain(
    'INVALID_ARGUMENT: The minimum order is 5000 cents, and this one is 1290',
  );
  expect(stdout).toContain('with {"shipping":"free"}');
  expect(stdout.match(/^The ERP .*/gm)).toEqual([
    'The ERP grants an OAuth2 token',
    'The ERP is busy, and answers 503',
    'The ERP books SO-1001: [{"material":"VALVE-7","quantity":2,"price":83.17},{"material":"PIPE-3","quantity":10,"price":19.99}]',
    'The ERP reports the payment in a signed webhook, and gets 202',
    'The ERP books SO-1002: [{"material":"VALVE-7","quantity":2,"price":83.17}]',
    'The ERP cancels SO-1002',
  ]);
  expect(stdout.match(/(?<=^The warehouse ).*/gm)).toEqual([
    'reserves R-1001',
    'ships SH-1001',
    'reserves R-1002',
    'cancels R-1002',
  ]);
  const history = stdout.slice(stdout.indexOf('== penstock subject get'));
  expect(history.match(/(?<=Z +success +)\S.*/g).map((line) => line.split(/ {2,}/)[0])).toEqual([
    'Accepted',
    'Booked as SO-1001',
    expect.stringContaining('Shipped under INV-'),
  ]);
});

test('one trace leads from the gate to the ERP and back, and no span in it lacks its parent', () => {
  const traceId = /--trace-id (\w+)/.exec(story.stdout)[1];
  const trace = spans.filter((span) => span.traceId === traceId);
  const byId = new Map(trace.map((span) => [span.spanId, span]));
  const lineage = (span) => (span ? [...lineage(byId.get(span.parentSpanId)), span.name] : []);

  expect(new Set(trace.map((span) => lineage(span)[0]))).toEqual(new Set(['PlaceOrder']));
  expect(lineage(trace.find(({ name }) => name === 'step minimum'))).toEqual([
    'PlaceOrder',
    'penstock.executor.v1.GateService/RunGate',
    'run check-order',
    'step minimum',
  ]);
  expect(lineage(trace.find(({ name }) => name === 'POST /api/hooks/:id'))).toEqual([
    'PlaceOrder',
    'penstock.executor.v1.EventService/PublishEvent',
    'run fulfil-order',
    'step create',
    'POST',
    'POST /sales-orders',
    'POST /api/hooks/:id',
  ]);
  expect(trace.map(({ service }) => service)).toEqual(
    expect.arrayContaining(['orders', 'penstock-executor', 'penstock-observability', 'partners']),
  );
});
