import { ExportResultCode } from '@opentelemetry/core';
import type { ReadableSpan, SpanProcessor } from '@opentelemetry/sdk-trace-base';
import { ProtoWriter } from '../encoding/proto-writer';
import { beginRequest, EndedSpanWriter, writeSpan } from './otlp-encoding';
import type { OtlpRequest, OtlpTransport } from './otlp-transport';
import type { OnLoss } from './span-losses';
import { isSampled, sampledSpans, type Batching, type SpanOrigin, type Spans } from './spans';

interface OpenRequest {
  writer: ProtoWriter;
  end: () => void;
  spans: number;
  timer: NodeJS.Timeout;
}

/**
 * Exports spans in batches, one request at a time, and drops those that come while its queue is
 * full. The SDK's processor keeps each span until its batch leaves, which makes the garbage
 * collector copy them all. This one encodes a span as it ends, and keeps only the bytes.
 */
export class OtlpSpanProcessor implements SpanProcessor {
  private open: OpenRequest | undefined;
  private readonly closed: OtlpRequest[] = [];
  private queuedSpans = 0;
  private sending: Promise<void> | undefined;
  private isShutDown = false;
  /** The next request is likely to be as large as the last. */
  private expectedBytes: number | undefined;

  constructor(
    private readonly transport: OtlpTransport,
    private readonly batching: Batching,
    private readonly onLoss: OnLoss,
  ) {}

  onStart(): void {}

  onEnd(span: ReadableSpan): void {
    if (!isSampled(span.spanContext()) || !this.admit()) return;
    const request = (this.open ??= this.openRequest(span));
    writeSpan(request.writer, span);
    this.count(request);
  }

  /** Takes spans straight into its bytes. They have the origin of those from the tracer. */
  spansOf(origin: SpanOrigin): Spans {
    const spanWriter = new EndedSpanWriter();
    return sampledSpans((span, parent) => {
      if (!this.admit()) return;
      const request = (this.open ??= this.openRequest(origin));
      spanWriter.write(request.writer, span, parent);
      this.count(request);
    });
  }

  async forceFlush(): Promise<void> {
    if (this.open) {
      const { writer, end, spans, timer } = this.open;
      this.open = undefined;
      clearTimeout(timer);
      end();
      this.expectedBytes = Math.ceil(1.1 * writer.length);
      this.closed.push({ bytes: writer.finish(), spans });
      this.sending ??= this.sendAll();
    }
    await this.sending;
  }

  async shutdown(): Promise<void> {
    this.isShutDown = true;
    await this.forceFlush();
    await this.transport.shutdown();
  }

  private admit(): boolean {
    if (this.queuedSpans < this.batching.maxQueueSize) return !this.isShutDown;
    this.onLoss('queue_full', 1);
    return false;
  }

  private count(request: OpenRequest): void {
    this.queuedSpans++;
    if (++request.spans >= this.batching.maxExportBatchSize) void this.forceFlush();
  }

  private openRequest(origin: SpanOrigin): OpenRequest {
    const writer = new ProtoWriter(this.expectedBytes);
    const timer = setTimeout(() => void this.forceFlush(), this.batching.scheduledDelayMillis);
    return { writer, end: beginRequest(writer, origin), spans: 0, timer: timer.unref() };
  }

  private async sendAll(): Promise<void> {
    for (let request; (request = this.closed.shift());) {
      this.queuedSpans -= request.spans;
      const { code, error } = await this.transport.send(request);
      if (code === ExportResultCode.FAILED) this.onLoss('export_failed', request.spans, error);
    }
    this.sending = undefined;
  }
}
