import { randomUUID } from 'node:crypto';
import type { DescService } from '@bufbuild/protobuf';
import { createClient, type Client } from '@connectrpc/connect';
import { createConnectTransport } from '@connectrpc/connect-node';
import {
  ApiKeyService,
  DurableRunService,
  isFinal,
  OrganizationService,
  runDocument,
  type RunDocument,
  type RunStatusName,
  type SubjectDocument,
} from '@penstock/api';
import { isJsonObject, parseJson, parseOwnJson, printJson, type JsonObject } from '@penstock/json';
import type { BaseStack } from './base-stack';
import { runCli, type CliOptions, type CliResult } from './cli';
import { eventually } from './eventually';

export interface RestAnswer {
  status: number;
  text: string;
  /** Read with Penstock's own parser, so that no digit is lost. */
  body: JsonObject;
}

interface StartOptions {
  subject?: SubjectDocument;
  handler?: string;
  targetKey?: string;
  idempotencyKey?: string;
}

const uniqueName = (prefix: string) => `${prefix}-${randomUUID().slice(0, 8)}`;

/** An organization on a stack, as the holder of one of its keys sees it. */
export class Tenant {
  constructor(
    readonly stack: BaseStack,
    readonly organization: { id: string; name: string },
    readonly apiKey: string,
    readonly keyId = '',
  ) {}

  /** A new organization, with an owner's key. */
  static async create(stack: BaseStack): Promise<Tenant> {
    const name = uniqueName('org');
    const created = await Tenant.operator(stack)
      .client(OrganizationService)
      .createOrganization({ name });
    const organization = { id: created.organization?.id ?? '', name };
    stack.noteOrganization?.(organization);
    return new Tenant(stack, organization, '').withKey({ role: 'owner' });
  }

  /** The organization whose code the stack's own worker serves. */
  static demo(stack: BaseStack): Tenant {
    return new Tenant(stack, { id: 'demo', name: 'demo' }, stack.dev.apiKey);
  }

  static operator(stack: BaseStack): Tenant {
    return new Tenant(stack, { id: '', name: '' }, stack.dev.operatorKey);
  }

  /** The same organization, with a new key. */
  async withKey(grants: { role?: string; permissions?: string[] }): Promise<Tenant> {
    const keys = Tenant.operator(this.stack).client(ApiKeyService);
    const { key, apiKey } = await keys.createApiKey({
      organization: this.organization.id,
      ...grants,
    });
    return new Tenant(this.stack, this.organization, apiKey, key?.id);
  }

  client<Desc extends DescService>(service: Desc): Client<Desc> {
    const transport = createConnectTransport({
      baseUrl: this.stack.dev.url,
      httpVersion: '1.1',
      interceptors: [
        (next) => (request) => {
          request.header.set('authorization', `Bearer ${this.apiKey}`);
          return next(request);
        },
      ],
    });
    return createClient(service, transport);
  }

  /** Calls a route, such as "GET /api/pipelines". A body that is text or bytes is sent as it is. */
  async rest(
    route: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ): Promise<RestAnswer> {
    const [method, path] = route.split(' ');
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Buffer;
    const response = await fetch(`${this.stack.dev.url}${path}`, {
      method,
      headers: {
        authorization: `Bearer ${this.apiKey}`,
        'content-type': 'application/json',
        ...headers,
      },
      body: isRaw ? body : printJson(body),
    });
    const text = await response.text();
    const parsed = text === '' ? null : parseJson(text);
    return { status: response.status, text, body: isJsonObject(parsed) ? parsed : {} };
  }

  /** Runs the built `penstock` command with this key, in the stack's scratch folder. */
  command(line: string | string[], { env, ...options }: CliOptions = {}): Promise<CliResult> {
    return runCli(Array.isArray(line) ? line : line.split(' '), {
      cwd: this.stack.folder,
      env: { PENSTOCK_URL: this.stack.dev.url, PENSTOCK_API_KEY: this.apiKey, ...env },
      ...options,
    });
  }

  /** Saves a graph under a key and a trigger of its own, unless others are given. */
  async save(
    definition: unknown,
    fields: { key?: string; trigger?: string; [setting: string]: unknown } = {},
  ) {
    const { key = uniqueName('graph'), trigger = key, ...settings } = fields;
    const { status, text, body } = await this.rest('POST /api/pipelines', {
      key,
      trigger,
      ...settings,
      definition,
    });
    if (status !== 201 || typeof body.id !== 'string') throw new Error(`Not saved: ${text}`);
    return { id: body.id, key, trigger };
  }

  gate(trigger: string, input: unknown, more: object = {}): Promise<RestAnswer> {
    return this.rest(`POST /api/triggers/${encodeURIComponent(trigger)}`, { input, ...more });
  }

  /** Saves a graph, runs it once as a gate, and gives the run. */
  async run(definition: unknown, input: unknown = {}): Promise<JsonObject> {
    const { trigger } = await this.save(definition);
    return (await this.gate(trigger, input)).body;
  }

  /** Saves a graph under an event type of its own. */
  async listen(definition: unknown, fields: object = {}) {
    const type = uniqueName('Happened');
    return { type, ...(await this.save(definition, { ...fields, trigger: `event.${type}` })) };
  }

  /** Publishes an event, and gives the id of the run that it starts. */
  async publish(type: string, payload: unknown = {}, more: object = {}): Promise<string> {
    const { status, text, body } = await this.rest('POST /api/events', { type, payload, ...more });
    if (status !== 202 || typeof body.id !== 'string') throw new Error(`Not published: ${text}`);
    return this.runOfEvent(body.id);
  }

  async runOfEvent(id: string): Promise<string> {
    const known = { case: 'eventId', value: id } as const;
    const { run } = await this.client(DurableRunService).waitRun({ run: known, timeout: {} });
    return runDocument(run).id;
  }

  /** Starts a durable run, and gives its id. */
  async start(pipeline: string, input: unknown = {}, more: StartOptions = {}) {
    const request = { pipeline, inputJson: printJson(input), ...more };
    return runDocument((await this.client(DurableRunService).startRun(request)).run).id;
  }

  /** Saves a graph, runs it once durably, and gives the run. */
  async runDurably(
    definition: unknown,
    input: unknown = {},
    more: { subject?: SubjectDocument } = {},
  ) {
    return this.ended(await this.start((await this.save(definition)).key, input, more));
  }

  /** Waits until history has a run with a final status, and gives it. */
  ended(runId: string): Promise<RunDocument> {
    return this.reaches(runId, isFinal);
  }

  reaches(runId: string, wanted: RunStatusName | ((status: RunStatusName) => boolean)) {
    return this.until(runId, ({ status }) =>
      typeof wanted === 'string' ? status === wanted : wanted(status),
    );
  }

  /** Waits until history has a run as wanted, and gives it. */
  until(runId: string, isAsWanted: (run: RunDocument) => unknown): Promise<RunDocument> {
    return eventually(async () => {
      const { status, text } = await this.rest(`GET /api/runs/${runId}`);
      const run = parseOwnJson<RunDocument>(text);
      if (status === 200 && isAsWanted(run)) return run;
      throw new Error(`The run is not as wanted: ${text.slice(0, 2000)}`);
    });
  }

  /** A pipeline's runs, oldest first, with their steps. */
  async executions(pipeline: string): Promise<RunDocument[]> {
    const { text } = await this.rest(`GET /api/pipelines/${pipeline}/executions?pageSize=500`);
    return parseOwnJson<{ executions: RunDocument[] }>(text).executions.toReversed();
  }

  /** Waits for a run to reach history. */
  recorded(runId: string): Promise<RestAnswer> {
    return eventually(async () => {
      const answer = await this.rest(`GET /api/runs/${runId}`);
      if (answer.status !== 200) throw new Error(`The run is not in history: ${answer.text}`);
      return answer;
    });
  }
}
