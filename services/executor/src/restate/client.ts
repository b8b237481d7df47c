import { unavailable } from '@penstock/api';
import { readConfig, setting, type Environment } from '@penstock/service-kit';
import { Agent, type Dispatcher } from 'undici';

export const GRAPH_SERVICE = 'penstock-graph';

const TIMEOUT_MS = 10_000;
const HEALTH_TIMEOUT_MS = 2000;
const NOT_YET = 470;

/** What Restate has recorded of an invocation's end. */
export type Recorded =
  | { kind: 'output'; text: string }
  /** It was killed, or cancelled without its handler's answer. */
  | { kind: 'failure'; message: string }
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
    const origin = setting.url('http', 'https').transform((url) => new URL(url).origin);
    const config = readConfig(env, {
      PENSTOCK_RESTATE_INGRESS_URL: origin,
      PENSTOCK_RESTATE_ADMIN_URL: origin,
    });
    this.ingress = config.PENSTOCK_RESTATE_INGRESS_URL;
    this.admin = config.PENSTOCK_RESTATE_ADMIN_URL;
  }

  /** Hands a run over, and gives its invocation's id. Sending it again starts nothing. */
  async send(run: { id: string; organizationId: string }, handover: string): Promise<string> {
    const answer = await this.ask(this.ingress, {
      method: 'POST',
      path: `/restate/scope/${run.organizationId}/send/${GRAPH_SERVICE}/run`,
      headers: { 'idempotency-key': run.id },
      body: handover,
    });
    return jsonOf<{ invocationId: string }>(answer).invocationId;
  }

  /** `attach` waits some seconds for the invocation to end, and `output` does not. */
  async recorded(invocationId: string, how: 'attach' | 'output'): Promise<Recorded> {
    const path = `/restate/${how}/${invocationId}`;
    const answer = await this.ask(this.ingress, { method: 'GET', path });
    const { status, text, isOfInvocation } = answer;
    if (status === 200) return { kind: 'output', text };
    if (isOfInvocation) return { kind: 'failure', message: JSON.parse(text).message };
    if (status === NOT_YET) return { kind: 'live' };
    // A proxy's 404 must not pass for Restate's, since it ends the run.
    if (status === 404 && text.includes('invocation not found')) return { kind: 'missing' };
    throw refusal(answer);
  }

  /** Says false if the invocation is gone, has ended, or is not yet where it can be paused. */
  async control(invocationId: string, verb: 'cancel' | 'kill' | 'pause' | 'resume') {
    const path = `/invocations/${invocationId}/${verb}`;
    const answer = await this.ask(this.admin, { method: 'PATCH', path });
    if (answer.status === 404 || answer.status === 409) return false;
    if (answer.status >= 300) throw refusal(answer);
    return true;
  }

  async resolveAwakeable(id: string, value: Uint8Array): Promise<void> {
    const path = `/restate/awakeables/${id}/resolve`;
    const answer = await this.ask(this.ingress, { method: 'POST', path, body: value });
    if (answer.status >= 300) throw refusal(answer);
  }

  /** Such as "invoked", "suspended", "paused" or "completed", by id. */
  async statusesOf(invocationIds: string[]): Promise<Map<string, string>> {
    const list = invocationIds.filter((id) => /^\w+$/.test(id)).map((id) => `'${id}'`);
    const query = `select id, status from sys_invocation_status where id in (${list.join()})`;
    const { rows } = await this.askAdmin<{ rows: { id: string; status: string }[] }>(
      'POST',
      '/query',
      { query },
    );
    return new Map(rows.map(({ id, status }) => [id, status]));
  }

  async requireUp(): Promise<void> {
    const request = { method: 'GET', path: '/health', timeoutMs: HEALTH_TIMEOUT_MS };
    const answer = await this.ask(this.admin, request);
    if (answer.status !== 200) throw refusal(answer);
  }

  async askAdmin<T>(method: string, path: string, body?: object): Promise<T> {
    return jsonOf(await this.ask(this.admin, { method, path, body: body && JSON.stringify(body) }));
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
