import { trace, type TextMapPropagator } from '@opentelemetry/api';
import type { Environment } from '../config/config';
import { PEER_HEADER } from '../config/defaults';
import type { Logger } from './log';
import { readChoices } from './otel-settings';
import { traceFrom, traceHeaders, type Trace, type TraceHeaders } from './trace';

type Header = (name: string) => string | undefined;

const W3C_HEADERS = { tracecontext: ['traceparent', 'tracestate'], baggage: ['baggage'] };

const OTHERS = {
  b3: async () => new (await import('@opentelemetry/propagator-b3')).B3Propagator(),
  async b3multi() {
    const { B3Propagator, B3InjectEncoding } = await import('@opentelemetry/propagator-b3');
    return new B3Propagator({ injectEncoding: B3InjectEncoding.MULTI_HEADER });
  },
  jaeger: async () => new (await import('@opentelemetry/propagator-jaeger')).JaegerPropagator(),
};

/** The headers in which callers hand a trace to Penstock, and Penstock hands it to partners. */
export interface Propagation {
  extract: (header: Header) => Trace;
  inject: (from: Trace) => TraceHeaders;
}

/** Follows `OTEL_PROPAGATORS`. */
export async function loadPropagation(
  env: Environment,
  log: Pick<Logger, 'warn'>,
): Promise<Propagation> {
  const known = [...Object.keys(W3C_HEADERS), ...Object.keys(OTHERS), 'none'];
  const names = readChoices(env, 'OTEL_PROPAGATORS', known, log);
  if (!names) return { extract: traceFrom, inject: traceHeaders };

  const named = <T>(all: Record<string, T>) =>
    Object.entries(all)
      .filter(([name]) => names.includes(name))
      .map(([, value]) => value);
  const w3c = new Set(named(W3C_HEADERS).flat());
  const others: TextMapPropagator[] = await Promise.all(
    named<() => Promise<TextMapPropagator>>(OTHERS).map((load) => load()),
  );
  const getter = { keys: () => [], get: (header: Header, name: string) => header(name) };
  const setter = {
    set: (headers: TraceHeaders, name: string, value: string) => void (headers[name] = value),
  };
  return {
    extract(header) {
      if (header(PEER_HEADER)) return traceFrom(header);
      return others.reduce(
        (found, other) =>
          trace.getSpanContext(found) ? found : other.extract(found, header, getter),
        traceFrom((name) => (w3c.has(name) ? header(name) : undefined)),
      );
    },
    inject(from) {
      const own = Object.entries(traceHeaders(from)).filter(([name]) => w3c.has(name));
      const headers = Object.fromEntries(own);
      for (const other of others) other.inject(from, headers, setter);
      return headers;
    },
  };
}
