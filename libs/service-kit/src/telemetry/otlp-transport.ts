import type { ExportResult } from '@opentelemetry/core';

export interface OtlpRequest {
  /** An encoded ExportTraceServiceRequest. */
  bytes: Uint8Array;
  spans: number;
}

export interface OtlpTransport {
  /** Resolves once the collector has the request, or it has been given up. */
  send(request: OtlpRequest): Promise<ExportResult>;
  shutdown(): Promise<void>;
}

const serializer = {
  serializeRequest: ({ bytes }: OtlpRequest) => bytes,
  deserializeResponse: () => ({}),
};
const counter = { name: 'span', countItems: ({ spans }: OtlpRequest) => spans } as const;

/**
 * What OpenTelemetry's own exporters send with, but for their encoding. It reads the
 * `OTEL_EXPORTER_OTLP_*` variables, compresses and retries as they do.
 */
export async function otlpTransport(protocol: 'grpc' | 'http/protobuf'): Promise<OtlpTransport> {
  const delegate = await (protocol === 'grpc' ? overGrpc() : overHttp());
  return {
    send: (request) => new Promise((resolve) => delegate.export(request, resolve)),
    shutdown: () => delegate.shutdown(),
  };
}

async function overHttp() {
  const http = await import('@opentelemetry/otlp-exporter-base/node-http');
  const headers = { 'Content-Type': 'application/x-protobuf' };
  const options = http.convertLegacyHttpOptions({}, 'TRACES', 'v1/traces', headers);
  const component = 'otlp_http_span_exporter';
  return http.createOtlpHttpExportDelegate(options, serializer, component, counter, undefined);
}

async function overGrpc() {
  const grpc = await import('@opentelemetry/otlp-grpc-exporter-base');
  return grpc.createOtlpGrpcExportDelegate(
    grpc.convertLegacyOtlpGrpcOptions({}, 'TRACES'),
    serializer,
    'otlp_grpc_span_exporter',
    counter,
    undefined,
    'TraceExportService',
    '/opentelemetry.proto.collector.trace.v1.TraceService/Export',
  );
}
