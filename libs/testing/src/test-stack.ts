import { setTimeout as sleep } from 'node:timers/promises';
import { Code, ConnectError, createClient } from '@connectrpc/connect';
import { createConnectTransport } from '@connectrpc/connect-node';
import {
  DeskService,
  DurableRunService,
  FINAL_STATUSES,
  GroupService,
  MemberService,
  OrganizationService,
  PipelineService,
  RequestService,
} from '@penstock/api';
import { printPlain } from '@penstock/json';
import { parseJson } from '@penstock/sdk/json';
import { Penstock } from 'penstock/client';

const TIMEOUT_MS = 60_000;
const POLL_MS = 50;

/** A run as `GET /api/runs/:id` gives it. These are the members that tests look at most. */
export interface TestRun {
  id: string;
  status: string;
  input: unknown;
  output: unknown;
  reasons: string[];
  errorClass: string | null;
  steps: { nodeId: string; status: string; output: unknown; error: string | null }[];
  children: { id: string; pipelineKey: string; status: string }[];
  progress: { percentage: number | null; stage: string | null; message: string | null } | null;
  summary: string | null;
  cost: { totalUsd: number } | null;
}

interface Target {
  handler?: string;
  targetKey?: string;
  idempotencyKey?: string;
}

/** A running stack. `url` and `apiKey` are an owner's, for whatever its methods do not cover. */
export class TestStack {
  private readonly client: Penstock;
  private readonly transport;

  constructor(
    readonly url: string,
    readonly apiKey: string,
    private readonly serviceKey: string,
    /** Stops it, and removes its data. */
    readonly close: () => Promise<void>,
  ) {
    this.client = new Penstock({ url, apiKey });
    this.transport = createConnectTransport({ baseUrl: url, httpVersion: '1.1' });
  }

  /** Starts a run, and gives its id. */
  async start(pipeline: string, input: unknown = {}, target: Target = {}): Promise<string> {
    const starting = this.client.startRun(pipeline, printPlain(input), target);
    return (await starting.catch((error: unknown) => this.explain(error))).id;
  }

  /** Starts a run, and gives it once it has ended. */
  async run(pipeline: string, input: unknown = {}, target: Target = {}): Promise<TestRun> {
    return this.ended(await this.start(pipeline, input, target));
  }

  /** Calls a handler, such as a workflow's signal or query, and gives what it returns. */
  async call<Output = unknown>(
    pipeline: string,
    handler: string,
    input: unknown = {},
    targetKey?: string,
  ): Promise<Output> {
    const { outputJson } = await createClient(DurableRunService, this.transport).callHandler(
      { pipeline, handler, inputJson: printPlain(input), targetKey },
      { headers: this.headers, timeoutMs: TIMEOUT_MS },
    );
    return parseJson<Output>(outputJson);
  }

  async resolveAwakeable(id: string, value: unknown = null): Promise<void> {
    await this.client.resolveAwakeable(id, printPlain(value));
  }

  /** Publishes an event, and gives its id. */
  publish(
    type: string,
    payload: object = {},
    about: { resources?: string[]; author?: string } = {},
  ): Promise<string> {
    return this.client.publishEvent({ type, payload, ...about });
  }

  async control(verb: 'cancel' | 'kill' | 'pause' | 'resume', runId: string): Promise<void> {
    const runs = createClient(DurableRunService, this.transport);
    await runs[`${verb}Run`]({ id: runId }, { headers: this.headers });
  }

  /** Adds a member who may answer requests, and any group that is new. */
  async addMember(
    email: string,
    { role = 'approver', groups = [] as string[] } = {},
  ): Promise<void> {
    const options = { headers: this.headers };
    for (const name of groups) {
      await createClient(GroupService, this.transport).createGroup(
        { name, idempotencyKey: name },
        options,
      );
    }
    await createClient(MemberService, this.transport).createMember(
      { member: { email, role, groups } },
      options,
    );
  }

  /** Waits until a run, or one below it such as an agent's turn, has a request open. Gives the oldest. */
  request(runId: string): Promise<{ id: string; title: string; message: string }> {
    return patiently(async () => {
      const found = await this.requestBelow(runId);
      if (found) return found;
      const { status, children, reasons } = await this.until(runId, () => true);
      if (status !== 'FAILED' || children.length > 0) return `The run ${runId} has no open request`;
      throw new Error(`The run ${runId} has failed. ${reasons.join(' ')}`);
    });
  }

  /** Answers a request, as the member with the address `as`, or else with the stack's key. */
  async answer(
    requestId: string,
    {
      as,
      data,
      ...rest
    }: { action?: string; note?: string; text?: string; data?: unknown; as?: string },
  ): Promise<void> {
    const reply = { ...rest, dataJson: data === undefined ? '' : printPlain(data) };
    const options = { headers: this.headers };
    if (as === undefined) {
      await createClient(RequestService, this.transport).answerRequest(
        { id: requestId, reply },
        options,
      );
      return;
    }
    const { organization } = await createClient(
      OrganizationService,
      this.transport,
    ).getOrganization({}, options);
    await createClient(DeskService, this.transport).answerOnBehalf(
      {
        organizationId: organization?.id,
        id: requestId,
        email: as.toLowerCase(),
        channel: 'api',
        reply,
      },
      { headers: { authorization: `Bearer ${this.serviceKey}` } },
    );
  }

  /** Gives a run once it has ended. It throws for one that cannot be replayed, which never would. */
  ended(runId: string): Promise<TestRun> {
    return this.until(runId, ({ status, errorClass, reasons }) => {
      if (status === 'PAUSED' && errorClass === 'journal_mismatch') {
        throw new Error(`The run ${runId} is paused as ${errorClass}. ${reasons.join(' ')}`);
      }
      return FINAL_STATUSES.some((final) => final === status);
    });
  }

  /** Gives a run as soon as history has it as wanted, such as with some step done. */
  until(runId: string, isAsWanted: (run: TestRun) => unknown): Promise<TestRun> {
    return patiently(async () => {
      const response = await fetch(`${this.url}/api/runs/${encodeURIComponent(runId)}`, {
        headers: this.headers,
      });
      const text = await response.text();
      const run = parseJson<TestRun>(text);
      return response.ok && isAsWanted(run)
        ? run
        : `The run is not as wanted: ${text.slice(0, 2000)}`;
    });
  }

  /** A pipeline whose file has never loaded is unknown, and its test sees no log that says why. */
  private async explain(error: unknown): Promise<never> {
    if (!(error instanceof ConnectError) || error.code !== Code.NotFound) throw error;
    const pipelines = createClient(PipelineService, this.transport);
    const { problems } = await pipelines.listCodeProblems({}, { headers: this.headers });
    const faults = problems.flatMap(({ file, message, warning }) =>
      warning ? [] : `${file}: ${message}`,
    );
    throw new ConnectError([error.rawMessage, ...faults].join('\n'), error.code);
  }

  private async requestBelow(
    runId: string,
  ): Promise<Awaited<ReturnType<TestStack['request']>> | undefined> {
    const { requests } = await createClient(RequestService, this.transport).listRequests(
      { runId, status: 'PENDING' },
      { headers: this.headers },
    );
    const { id, spec } = requests.at(-1) ?? {};
    if (id && spec) return { id, title: spec.title, message: spec.message };
    for (const child of (await this.until(runId, () => true)).children) {
      const found = await this.requestBelow(child.id);
      if (found) return found;
    }
    return undefined;
  }

  private get headers() {
    return { authorization: `Bearer ${this.apiKey}` };
  }
}

/** Looks until there is something. A text says why there is not. */
async function patiently<T extends object>(look: () => Promise<T | string>): Promise<T> {
  const giveUpAt = performance.now() + TIMEOUT_MS;
  for (;;) {
    const found = await look();
    if (typeof found !== 'string') return found;
    if (performance.now() > giveUpAt) throw new Error(found);
    await sleep(POLL_MS);
  }
}
