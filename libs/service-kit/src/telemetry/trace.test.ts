import { BasicTracerProvider } from '@opentelemetry/sdk-trace-base';
import { childTrace, traceFrom, traceHeaders } from './trace';

const tracer = new BasicTracerProvider().getTracer('test');
const TRACE_ID = 'ab'.repeat(16);
const parent = (flags = '01') => `00-${TRACE_ID}-${'cd'.repeat(8)}-${flags}`;

/** The headers that go out, two spans below those that came in. */
function passedOn(headers) {
  const below = (trace) => childTrace(tracer.startSpan('work', {}, trace), trace);
  return traceHeaders(below(below(traceFrom((name) => headers[name]))));
}

const members = (count, value = '1') =>
  Array.from({ length: count }, (_, index) => `k${index}=${value}`).join();

test.each([
  ['00', '00'],
  ['01', '01'],
  ['02', '02'],
  ['03', '03'],
  ['fd', '01'],
  ['ff', '03'],
])('the flags %s go on as %s', (flags, expected) => {
  expect(passedOn({ traceparent: parent(flags) }).traceparent).toMatch(
    new RegExp(`^00-${TRACE_ID}-[\\da-f]{16}-${expected}$`),
  );
});

test.each([
  ['foo@=1,bar=2', 'foo@=1,bar=2'],
  ['foo@@bar=1,1a@b@c=2', 'foo@@bar=1,1a@b@c=2'],
  ['foo=1 \t , \t bar= 2,, ', 'foo=1,bar= 2'],
  [`${'z'.repeat(256)}=${'v'.repeat(256)},a=1`, `${'z'.repeat(256)}=${'v'.repeat(256)},a=1`],
  [members(32), members(32)],
  [`${members(20, 'v'.repeat(250))},last=1`, `${members(16, 'v'.repeat(250))},last=1`],
  [members(33), undefined],
  ['', undefined],
  ['@foo=1,bar=2', undefined],
  ['FOO=1,bar=2', undefined],
  ['foo =1,bar=2', undefined],
  ['foo=,bar=3', undefined],
  ['foo=a=b,bar=3', undefined],
  [`a=1,${'z'.repeat(257)}=1`, undefined],
])('tracestate %#', (tracestate, expected) => {
  const headers = passedOn({ traceparent: parent(), tracestate });
  expect(headers.tracestate).toBe(expected);
  expect(headers.traceparent).toContain(TRACE_ID);
});

test.each([undefined, 'nonsense'])(
  'with the traceparent %s, baggage goes on and tracestate does not',
  (traceparent) => {
    expect(passedOn({ traceparent, tracestate: 'a=1', baggage: 'b=2' })).toEqual({
      traceparent: expect.any(String),
      baggage: 'b=2',
    });
  },
);

test.each([
  ['user=Am%C3%A9lie,node=DF%2028,empty=', 'user=Am%C3%A9lie,node=DF%2028,empty='],
  ['a=1;p;q=2, b = x==, a=3', 'a=1;p;q=2,b = x==,a=3'],
  ['a=1,no value,b="quoted",c=é,=4,d=5', 'a=1,d=5'],
  [members(180), members(180)],
  [members(181), members(180)],
  [`a=${'v'.repeat(8190)}`, `a=${'v'.repeat(8190)}`],
  [`a=1,b=${'v'.repeat(8190)},c=3`, 'a=1,c=3'],
  ['nonsense', undefined],
])('baggage %#', (baggage, expected) => {
  expect(passedOn({ traceparent: parent(), baggage }).baggage).toBe(expected);
});
