import { startFakeServer } from './server';

interface Attribute {
  key: string;
  value: Record<string, unknown>;
}

interface OtlpSpan {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  /** 1 is internal, 2 server, 3 client and 5 consumer. */
  kind: number;
  startTimeUnixNano: string;
  attributes: Attribute[];
  status: { code?: number };
}

interface OtlpExport {
  resourceSpans: { resource: { attributes: Attribute[] }; scopeSpans: { spans: OtlpSpan[] }[] }[];
}

export interface ReceivedSpan extends Omit<OtlpSpan, 'attributes' | 'status'> {
  service: unknown;
  attributes: Record<string, unknown>;
  isError: boolean;
}

const STATUS_ERROR = 2;

/** An OTLP collector that takes JSON over HTTP. `env` points a stack at it. It hangs until `released`. */
export async function startTraceReceiver(released?: Promise<unknown>) {
  const spans: ReceivedSpan[] = [];
  const server = await startFakeServer(async ({ url, body }) => {
    await released;
    if (url !== '/v1/traces') return { status: 404 };
    spans.push(...spansIn(JSON.parse(body)));
    return { body: {} };
  });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: server.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '50',
  };
  return { ...server, spans, env };
}

function spansIn({ resourceSpans }: OtlpExport): ReceivedSpan[] {
  return resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map(({ attributes, status, ...span }) => ({
        ...span,
        service: valuesOf(resource.attributes)['service.name'],
        attributes: valuesOf(attributes),
        isError: status.code === STATUS_ERROR,
      })),
  );
}

function valuesOf(attributes: Attribute[]): Record<string, unknown> {
  return Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
}
