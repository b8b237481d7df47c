import { Code } from '@connectrpc/connect';
import { ApiError, unavailable } from '@penstock/api';
import { readConfig, setting, type Environment } from '@penstock/service-kit';
import { Agent, type Dispatcher } from 'undici';

export const GRAPH_SERVICE = 'penstock-graph';

const TIMEOUT_MS = 10_000;
const HEALTH_TIMEOUT_MS = 2000;
const NOT_YET = 470;

export interface Invocation {
  scope?: string;
  service: string;
  key?: string | null;
  handler: string;
  idempotencyKey?: string | undefined;
  headers?: Record<string, string>;
  body: string;
}

/** Restate has not been told of a service or a handler, as yet. */
export class UnknownTarget extends ApiError {
  constructor() {
    super(Code.Unavailable, 'Restate does not know the handler yet. Try again.');
  }
}

/** What Restate has recorded of an invocation's end. */
export type Recorded =
  | { kind: 'output'; text: string }
  /** Its handler threw, or it was killed, or cancelled without its handler's answer. */
  | { kind: 'failure'; message: string; metadata?: Record<string, string> }
  | { kind: 'missing' }
  | { kind: 'live' };

interface Answer {
  status: number;
  text: string;
  /** The status is the invocation's own, and not Restate's. */
  isOfInvocation: boolean;
}

type Request = Pick<Dispatcher.RequestOptions, 'method' | 'path' | 'body'> & {
  headers?: Record<string, string>;
  timeoutMs?: number;
};

/** Restate's ingress and admin ports. Any answer that was not expected is UNAVAILABLE. */
export class RestateClient {
  private readonly agent = new Agent();
  private readonly ingress: string;
  private readonly admin: string;

  constructor(env: Environment) {
    const config = readConfig(env, {
      PENSTOCK_RESTATE_INGRESS_URL: setting.origin(),
      PENSTOCK_RESTATE_ADMIN_URL: setting.origin(),
    });
    this.ingress = config.PENSTOCK_RESTATE_INGRESS_URL;
    this.admin = config.PENSTOCK_RESTATE_ADMIN_URL;
  }

  /** Gives the invocation's id. Sending it again with its idempotency key starts nothing. */
  async send(invocation: Invocation): Promise<string> {
    const { scope, service, key, handler, idempotencyKey, headers, body } = invocation;
    const target = [service, ...(key ? [key] : []), handler].map(encodeURIComponent).join('/');
    const answer = await this.ask(this.ingress, {
      method: 'POST',
      path: `/restate/${scope ? `scope/${scope}/` : ''}send/${target}`,
      headers: { ...headers, ...(idempotencyKey && { 'idempotency-key': idempotencyKey }) },
      body,
    });
    if (answer.status === 404) throw new UnknownTarget();
    return jsonOf<{ invocationId: string }>(answer).invocationId;
  }

  /** Gives what a service's handler returns. */
  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the handler decides the shape
  async call<T>({ service, handler, headers, body }: Invocation, timeoutMs: number): Promise<T> {
    const path = `/restate/call/${service}/${handler}`;
    return jsonOf(await this.ask(this.ingress, { method: 'POST', path, headers, body, timeoutMs }));
  }

  /** `attach` waits some seconds for the invocation to end, and `output` does not. */
  async recorded(invocationId: string, how: 'attach' | 'output'): Promise<Recorded> {
    const path = `/restate/${how}/${invocationId}`;
    const answer = await this.ask(this.ingress, { method: 'GET', path });
    const { status, text, isOfInvocation } = answer;
    if (status === 200 || status === 204) return { kind: 'output', text };
    if (isOfInvocation) {
      const { message, metadata } = JSON.parse(text);
      return { kind: 'failure', message, metadata };
    }
    if (status === NOT_YET) return { kind: 'live' };
    // A proxy's 404 must not pass for Restate's, since it ends the run.
    if (status === 404 && text.includes('invocation not found')) return { kind: 'missing' };
    throw refusal(answer);
  }

  /** Says false if the invocation is gone, has ended, or is not yet where it can be paused. */
  async control(invocationId: string, verb: 'cancel' | 'kill' | 'pause' | 'resume' | 'purge') {
    const path = `/invocations/${invocationId}/${verb}`;
    const answer = await this.ask(this.admin, { method: 'PATCH', path });
    if (answer.status === 404 || answer.status === 409) return false;
    if (answer.status >= 300) throw refusal(answer);
    return true;
  }

  /** `body` is the value, or the message of a rejection. */
  async answerAwakeable(id: string, how: 'resolve' | 'reject', body: Uint8Array | string) {
    const path = `/restate/awakeables/${id}/${how}`;
    const answer = await this.ask(this.ingress, { method: 'POST', path, body });
    if (answer.status >= 300) throw refusal(answer);
  }

  /** Lets each scope have so many invocations awake at a time. */
  async limitScopes(concurrency: number): Promise<void> {
    await this.askAdmin('PUT', '/limits/rules', [{ pattern: '*', limits: { concurrency } }]);
  }

  async requireUp(): Promise<void> {
    const request = { method: 'GET', path: '/health', timeoutMs: HEALTH_TIMEOUT_MS };
    const answer = await this.ask(this.admin, request);
    if (answer.status !== 200) throw refusal(answer);
  }

  async askAdmin<T>(method: string, path: string, body?: object, timeoutMs?: number): Promise<T> {
    const request = { method, path, body: body && JSON.stringify(body), timeoutMs };
    return jsonOf(await this.ask(this.admin, request));
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }

  private async ask(origin: string, request: Request): Promise<Answer> {
    const { timeoutMs = TIMEOUT_MS, headers, ...rest } = request;
    try {
      const response = await this.agent.request({
        ...rest,
        origin,
        headers: { accept: 'application/json', 'content-type': 'application/json', ...headers },
        headersTimeout: timeoutMs,
        bodyTimeout: timeoutMs,
      });
      return {
        status: response.statusCode,
        text: await response.body.text(),
        isOfInvocation: response.headers['x-restate-error-source'] === 'invocation',
      };
    } catch (error) {
      throw unavailable('Restate did not answer.', error);
    }
  }
}

// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- the route decides the shape
function jsonOf<T>(answer: Answer): T {
  if (answer.status >= 300) throw refusal(answer);
  return JSON.parse(answer.text);
}

function refusal({ status, text }: Answer) {
  return unavailable('Restate did not answer.', new Error(`${status} ${text.slice(0, 500)}`));
}
