import { once } from 'node:events';
import http2 from 'node:http2';
import type { Socket } from 'node:net';
import { DEFAULT_CONNECTION_AGE_MS } from '@penstock/service-kit/config/defaults';
import { retiringAfter } from '@penstock/service-kit/server/connection-age';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import { LONGEST_HOLD_MS, MOST_HELD, type Absence, type Assignment } from '../protocol';
import type { Hosted } from './modules';
import { Tenant } from './tenant';

interface Call {
  request: http2.Http2ServerRequest;
  response: http2.Http2ServerResponse;
}

/**
 * Answers Restate on the connections that the worker passes on. All organizations share those, and
 * the start of a call's path says which one it is for.
 */
export class Endpoint {
  private readonly server = http2.createServer({ maxSessionMemory: 256 }, (request, response) => {
    this.retireIfOld(request, response);
    this.route({ request, response });
  });
  private readonly sessions = new Set<http2.Http2Session>();
  private readonly retireIfOld = retiringAfter(DEFAULT_CONNECTION_AGE_MS);
  /** By API key. An organization has two while its key is being replaced. */
  private readonly tenants = new Map<string, Tenant>();
  /** The calls that wait for their organization to be served. */
  private readonly held = new Map<Call, NodeJS.Timeout>();

  constructor(private readonly log: Logger) {
    this.server.on('session', (session) => {
      this.sessions.add(session);
      session.once('close', () => this.sessions.delete(session));
    });
  }

  accept(socket: Socket): void {
    socket.setNoDelay(true);
    this.server.emit('connection', socket);
  }

  serve(pipelines: Hosted[], assignment: Assignment): void {
    const { key } = assignment.server;
    const tenant = this.tenants.get(key) ?? new Tenant(assignment, this.log);
    tenant.serve(pipelines, assignment.settings);
    this.tenants.set(key, tenant);
    this.routeHeld();
  }

  async release(key: string, then: Absence): Promise<void> {
    const tenant = this.tenants.get(key);
    if (tenant) tenant.state = then;
    const isIdle = [...this.tenants.values()].every(({ state }) => state !== 'serving');
    if (isIdle) return this.drain();
    this.routeHeld();
    await tenant?.drain();
  }

  /** Restate then opens new connections, which the worker gives to whichever build serves. */
  async drain(): Promise<void> {
    const closing = [...this.sessions].map((session) => once(session, 'close').catch(() => {}));
    for (const call of this.held.keys()) this.refuse(call);
    for (const session of this.sessions) session.close();
    const closed = Promise.all(closing);
    await Promise.all([...this.tenants.values()].map((tenant) => tenant.drain(closed)));
  }

  private route(call: Call): void {
    const { request, response } = call;
    const [, organizationId] = request.url.split('/', 2);
    const own = [...this.tenants.values()].filter((each) => each.organizationId === organizationId);
    // A call that was already on its way when its connection began to close is still answered.
    const isClosing = request.stream.session?.closed ?? true;
    const tenant = own.find(({ state }) => state === 'serving') ?? (isClosing ? own[0] : undefined);
    const mayHold = !isClosing && own[0]?.state !== 'refusing' && this.held.size < MOST_HELD;

    if (tenant) tenant.answer(request, response);
    else if (mayHold) {
      this.held.set(
        call,
        setTimeout(() => this.refuse(call), LONGEST_HOLD_MS),
      );
    } else this.refuse(call);
  }

  private routeHeld(): void {
    const waiting = [...this.held];
    this.held.clear();
    for (const [call, timer] of waiting) {
      clearTimeout(timer);
      if (!call.request.stream.closed) this.route(call);
    }
  }

  private refuse(call: Call): void {
    clearTimeout(this.held.get(call));
    this.held.delete(call);
    call.request.stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
  }
}
