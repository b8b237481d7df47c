import { Code } from '@connectrpc/connect';
import { INVALID_SPAN_CONTEXT, SpanKind, trace, type Attributes } from '@opentelemetry/api';
import { ApiError, OVERLOADED } from '@penstock/api';
import type { Call, Caller } from '../auth/call';
import type { AccessRule, Guard } from '../auth/guard';
import { Ticket, type LoadControl, type Tenant } from '../load/load-control';
import { markStatus } from '../telemetry/conventions';
import { childTrace, NO_TRACE, traceIdOf, type Trace } from '../telemetry/trace';
import type { ServiceContext } from './service';
import type { Shedding } from './shedding';

/** An RPC or a REST route. */
export interface Endpoint {
  name: string;
  access: AccessRule;
  conventionOf: (incoming: Incoming) => CallConvention;
}

/** What a call's span says of it, which depends on its protocol. */
export interface CallConvention {
  attributes: Attributes;
  /** The status of the reply, as the protocol names it. */
  statusOf: (error: ApiError | undefined) => number | string;
}

export interface Incoming extends Pick<Call, 'header' | 'signal' | 'timeoutMs'> {
  /** Whether the caller has gone, or its deadline has passed. */
  isAbandoned: () => boolean;
  /** Takes a step for when the reply has left, or the caller has gone. */
  afterReply: (step: () => void) => void;
}

/** What the edge offers to a call whose caller it does not know. */
interface Observed {
  trace: Trace;
  countFor: (organizationId: string) => void;
  /** Admits the call in a tenant's share, or throws. */
  enter: (tenant: Tenant) => Ticket;
}

const OUR_FAULTS = new Set([
  Code.Internal,
  Code.Unavailable,
  Code.DeadlineExceeded,
  Code.Unimplemented,
]);

/** What every call passes through, whatever its protocol: its span, the guard, admission control and its errors. */
export class Edge {
  constructor(
    private readonly context: ServiceContext,
    private readonly guard: Guard,
    private readonly load: { control: LoadControl; shedding: Shedding },
  ) {}

  /** Rejects with an `ApiError`, and nothing else. `work` must start its ticket before it computes. */
  serve<T>(
    endpoint: Endpoint,
    incoming: Incoming,
    work: (call: Call, ticket: Ticket) => Promise<T>,
  ): Promise<T> {
    return this.observe(endpoint, incoming, async ({ trace: here, countFor, enter }) => {
      const { header, signal, timeoutMs } = incoming;
      const confirm = () => this.guard.admit(endpoint.access, header, here);
      const caller = await confirm();
      const ticket = enter(tenantOf(caller, endpoint));
      const organizationId = caller.kind === 'member' ? caller.organizationId : '';
      if (organizationId) countFor(organizationId);
      const reserve = (bytes: number) => ticket.reserve(bytes);
      const count = (requests: number) => this.guard.countMore(organizationId, requests);
      return work(
        { header, signal, timeoutMs, caller, trace: here, confirm, reserve, count },
        ticket,
      );
    });
  }

  /** Serves a call without asking for a key. `work` says whose call it is, once it knows. */
  async observe<T>(
    endpoint: Endpoint,
    incoming: Incoming,
    work: (observed: Observed) => Promise<T>,
  ): Promise<T> {
    const startedAt = performance.now();
    const parent = this.context.propagation.extract(incoming.header);
    const { attributes, statusOf } = endpoint.conventionOf(incoming);
    const span = this.startSpan(endpoint, attributes, parent);
    const here = childTrace(span, parent);
    let code = 'OK';
    let error: ApiError | undefined;
    let ticket: Ticket | undefined;
    try {
      return await work({
        trace: here,
        countFor: (organizationId) => {
          span.setAttribute('penstock.organization.id', organizationId);
          this.guard.count(organizationId);
        },
        enter: (tenant) => (ticket = this.enter(tenant, incoming)),
      });
    } catch (thrown) {
      error = this.translate(thrown, endpoint, incoming, here);
      code = error.toDocument().code;
      span.setAttribute('penstock.error.code', code);
      if (error.reason === OVERLOADED) this.context.metrics.overloaded.inc();
      throw error;
    } finally {
      incoming.afterReply(() => ticket?.close());
      markStatus(span, statusOf(error), error !== undefined && OUR_FAULTS.has(error.code));
      span.end();
      this.account(endpoint, code, here, performance.now() - startedAt);
    }
  }

  /** Services in one process call each other, and so must not draw on the same share. */
  private enter({ name: own, kind }: Tenant, incoming: Incoming): Ticket {
    const { control, shedding } = this.load;
    const name = `${this.context.name} ${own}`;
    if (kind === 'member' && control.isFull(name)) shedding.noteRefusal(incoming.header, name);
    return new Ticket(control, { name, kind }, incoming);
  }

  private account({ name: call }: Endpoint, code: string, at: Trace, durationMs: number): void {
    const { name: service, metrics, log } = this.context;
    metrics.calls.observe({ service, call, code }, durationMs / 1000);
    if (log.isLevelEnabled('debug') && traceIdOf(at)) {
      log.debug({ call, code, durationMs, trace_id: traceIdOf(at) }, 'Answered a call');
    }
  }

  private startSpan({ name, access }: Endpoint, attributes: Attributes, parent: Trace) {
    // Polling by services and workers belongs to no trace, and would bury the real ones.
    const isOwn = access.service || access.permission === 'worker:serve';
    if (isOwn && parent === NO_TRACE) return trace.wrapSpanContext(INVALID_SPAN_CONTEXT);
    return this.context.tracer.startSpan(name, { kind: SpanKind.SERVER, attributes }, parent);
  }

  /** What a caller may be told of an error. One of ours is logged, and shows only its trace id. */
  translate(
    thrown: unknown,
    endpoint: Endpoint,
    incoming: Pick<Incoming, 'signal' | 'timeoutMs'>,
    at: Trace,
  ): ApiError {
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

/** A worker has a share of its own, since its organization's calls may be waiting for it. */
function tenantOf(caller: Caller, { access }: Endpoint): Tenant {
  if (caller.kind !== 'member') return { name: caller.kind, kind: caller.kind };
  const isWorker = access.permission === 'worker:serve';
  return { name: caller.organizationId + (isWorker ? ' worker' : ''), kind: 'member' };
}
