import { subscribe } from 'node:diagnostics_channel';
import { ambient } from '@penstock/sdk/host';
import type { Logger } from '@penstock/service-kit/telemetry/log';

type Headers = Record<string, string | undefined>;

/** Has each `fetch` inside a step carry on the run's trace. Headers that the code sets are kept. */
export async function traceFetches(log: Logger): Promise<void> {
  const convert = await converterOf(log);
  subscribe('undici:request:create', (message) => {
    const own = ambient.getStore()?.platform?.traceHeaders;
    if (!own) return;
    const request = Reflect.get(Object(message), 'request');
    // The headers are a flat list, in which each name is followed by its value.
    const has = (name: string) =>
      request.headers.some(
        (each: string, at: number) => at % 2 === 0 && each.toLowerCase() === name,
      );
    const { baggage, ...position } = convert(own);
    const added = { ...(!has('traceparent') && position), baggage };
    for (const [name, value] of Object.entries(added)) {
      if (value && !has(name)) request.addHeader(name, value);
    }
  });
}

/** A run's trace comes in the W3C's headers, so most workers need not load OpenTelemetry. */
async function converterOf(log: Logger): Promise<(headers: Headers) => Headers> {
  if (!process.env.OTEL_PROPAGATORS) return (headers) => headers;
  const { loadPropagation } = await import('@penstock/service-kit/telemetry/propagation');
  const { traceFrom } = await import('@penstock/service-kit/telemetry/trace');
  const { inject } = await loadPropagation(process.env, log);
  return (headers) => inject(traceFrom((name) => headers[name]));
}
