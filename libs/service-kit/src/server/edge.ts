import { Code } from '@connectrpc/connect';
import {
  INVALID_SPAN_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
} from '@opentelemetry/api';
import { ApiError } from '@penstock/api';
import type { Call } from '../auth/call';
import type { AccessRule, Guard } from '../auth/guard';
import { childTrace, NO_TRACE, traceFrom, traceIdOf, type Trace } from '../telemetry/trace';
import type { ServiceContext } from './service';

/** An RPC or a REST route. */
export interface Endpoint {
  name: string;
  access: AccessRule;
  attributes: Attributes;
}

export type Incoming = Pick<Call, 'header' | 'signal' | 'timeoutMs'>;

const OUR_FAULTS = new Set([Code.Internal, Code.Unavailable, Code.DeadlineExceeded]);

/** What every call passes through, whatever its protocol: its span, the guard and its errors. */
export class Edge {
  constructor(
    private readonly context: ServiceContext,
    private readonly guard: Guard,
  ) {}

  /** Rejects with an `ApiError`, and nothing else. */
  serve<T>(endpoint: Endpoint, incoming: Incoming, work: (call: Call) => Promise<T>): Promise<T> {
    return this.observe(endpoint, incoming, async (here, countFor) => {
      const confirm = () => this.guard.admit(endpoint.access, incoming.header, here);
      const caller = await confirm();
      if (caller.kind === 'member') countFor(caller.organizationId);
      return work({ ...incoming, caller, trace: here, confirm });
    });
  }

  /** Serves a call without asking for a key. `work` says whose call it is, once it knows. */
  async observe<T>(
    endpoint: Endpoint,
    incoming: Incoming,
    work: (here: Trace, countFor: (organizationId: string) => void) => Promise<T>,
  ): Promise<T> {
    const startedAt = performance.now();
    const parent = traceFrom(incoming.header);
    const span = this.startSpan(endpoint, parent);
    const here = childTrace(span, parent);
    let code = 'OK';
    try {
      return await work(here, (organizationId) => {
        span.setAttribute('penstock.organization.id', organizationId);
        this.guard.count(organizationId);
      });
    } catch (thrown) {
      const error = this.translate(thrown, endpoint, incoming, here);
      code = error.toDocument().code;
      span.setAttribute('penstock.error.code', code);
      if (OUR_FAULTS.has(error.code)) span.setStatus({ code: SpanStatusCode.ERROR, message: code });
      throw error;
    } finally {
      span.end();
      this.account(endpoint, code, here, performance.now() - startedAt);
    }
  }

  private account({ name: call }: Endpoint, code: string, at: Trace, durationMs: number): void {
    const { name: service, metrics, log } = this.context;
    metrics.calls.observe({ service, call, code }, durationMs / 1000);
    if (log.isLevelEnabled('debug') && traceIdOf(at)) {
      log.debug({ call, code, durationMs, trace_id: traceIdOf(at) }, 'Answered a call');
    }
  }

  private startSpan({ name, access, attributes }: Endpoint, parent: Trace) {
    // Polling by services and workers belongs to no trace, and would bury the real ones.
    const isOwn = access.service || access.permission === 'worker:serve';
    if (isOwn && parent === NO_TRACE) return trace.wrapSpanContext(INVALID_SPAN_CONTEXT);
    return this.context.tracer.startSpan(name, { kind: SpanKind.SERVER, attributes }, parent);
  }

  /** What a caller may be told of an error. One of ours is logged, and shows only its trace id. */
  translate(thrown: unknown, endpoint: Endpoint, incoming: Incoming, at: Trace): ApiError {
    const remaining = incoming.timeoutMs();
    if (remaining !== undefined && remaining <= 0) {
      return new ApiError(Code.DeadlineExceeded, "The call's deadline has passed.");
    }
    if (thrown instanceof ApiError) return thrown;
    if (incoming.signal().aborted) return new ApiError(Code.Canceled, 'The call was cancelled.');

    const traceId = traceIdOf(at);
    this.context.log.error({ err: thrown, trace_id: traceId }, `${endpoint.name} failed`);
    return new ApiError(Code.Internal, `Internal error. Trace id: ${traceId}`);
  }
}
