import {
  pushHeldChange,
  type AgentPlatform,
  type GitHubRepo,
  type GitRemote,
  type NewPullRequest,
  type Slot,
} from '@penstock/agents';
import type { BlobChunk } from '@penstock/api/blobs';
import { stepSpanId, type CodeRunIdentity } from '@penstock/restate';
import type { PullRequest } from '@penstock/sdk/agent-types';
import type { Answer, Order, Platform, ResourceQuery, WidgetPush } from '@penstock/sdk/host';
import { parseJson } from '@penstock/sdk/json';
import { withPage } from '../widgets/pages';
import type { ExecutorClient } from './executor-client';
import type { RunRedaction } from './redaction';
import type { Row } from './steps';

export interface Caller {
  folder: string;
  executor: ExecutorClient;
  identity: CodeRunIdentity;
  /** Aborts when Restate no longer listens to the attempt. */
  signal: AbortSignal;
  redaction: RunRedaction;
}

/** Penstock as one step reaches it. */
export class StepPlatform implements AgentPlatform {
  constructor(
    private readonly caller: Caller,
    private readonly row: Row | undefined,
    /** A helper's step makes one change, so its index names that. An author's may make many. */
    private readonly makesOneChange = row?.type === 'helper',
  ) {}

  get signal(): AbortSignal {
    return this.caller.signal;
  }

  get transport() {
    return this.caller.executor.transport;
  }

  asOneChange(): Platform {
    return new StepPlatform(this.caller, this.row, true);
  }

  get traceHeaders(): Platform['traceHeaders'] {
    const { id, traceparent, tracestate, baggage } = this.caller.identity;
    const spanId = this.row && traceparent && stepSpanId(id, this.row.index);
    return {
      traceparent: spanId ? traceparent.split('-').with(2, spanId).join('-') : traceparent,
      ...(tracestate && { tracestate }),
      ...(baggage && { baggage }),
    };
  }

  now(): number {
    return Date.now();
  }

  async getValue(scope: string, key: string): Promise<string> {
    const { valueJson } = await this.call(this.helpers.getValue, { scope, key });
    return this.caller.redaction.open(valueJson);
  }

  async setValue(scope: string, key: string, valueJson: string, expiresAtMs?: number) {
    await this.call(this.helpers.setValue, { scope, key, valueJson, expiresAtMs });
  }

  async emitEvent(type: string, payloadJson: string, resources: string[]): Promise<string> {
    return (await this.call(this.helpers.emitEvent, { type, payloadJson, resources })).id;
  }

  async recordMeasure(measureJson: string): Promise<void> {
    await this.call(this.helpers.recordRunMeasure, { measureJson });
  }

  async askGate(trigger: string, inputJson: string): Promise<string> {
    const { answerJson } = await this.call(this.helpers.askGate, { trigger, inputJson });
    return this.caller.redaction.open(answerJson);
  }

  async bookSpend(spend: Parameters<Platform['bookSpend']>[0]): Promise<void> {
    await this.call(this.helpers.bookSpend, { spend });
  }

  async openResource(resource: string, sinceMs?: number): Promise<string> {
    return (await this.call(this.helpers.openResource, { resource, sinceMs })).cursor;
  }

  async watchResource(query: ResourceQuery): Promise<boolean> {
    return (await this.call(this.helpers.watchResource, { query })).ready;
  }

  async readResource(query: ResourceQuery) {
    const { eventsJson, cursor } = await this.call(this.helpers.readResource, { query });
    return { eventsJson: this.caller.redaction.open(eventsJson), cursor };
  }

  async askPeople(kind: string, givenJson: string, detached: boolean) {
    const optionsJson = await withPage(this.caller.folder, givenJson);
    return this.call(this.helpers.askPeople, { kind, optionsJson, detached });
  }

  async pushToWidget(change: WidgetPush): Promise<boolean> {
    return (await this.call(this.helpers.pushToWidget, { change })).wasOpen;
  }

  async takeSubmits(widgetId: string, after: number, waits: boolean) {
    const { batch } = await this.call(this.helpers.takeSubmits, { widgetId, after, waits });
    const { submitsJson = '[]', lastSeq = after, closed = false } = batch ?? {};
    return { submitsJson, lastSeq, closed };
  }

  async bindContext(optionsJson: string, remove: boolean): Promise<void> {
    await this.call(this.helpers.bindContext, { optionsJson, remove });
  }

  async notify(optionsJson: string): Promise<string> {
    return (await this.call(this.helpers.notify, { optionsJson })).id;
  }

  async checkTelegram(account: string): Promise<string> {
    return (await this.call(this.helpers.checkTelegram, { account })).statusJson;
  }

  async delegate(order: Order): Promise<string> {
    const { definitionHash } = this.caller.identity;
    return (await this.call(this.helpers.delegate, { ...order, definitionHash })).runId;
  }

  async waitDelegated(runId: string): Promise<Answer> {
    for (;;) {
      const { answerJson } = await this.call(this.helpers.waitDelegated, { runId });
      if (answerJson) return parseJson(this.caller.redaction.open(answerJson));
      this.signal.throwIfAborted();
    }
  }

  pushChange(changeJson: string): Promise<PullRequest> {
    return pushHeldChange(this, JSON.parse(changeJson));
  }

  async writeBlob(blobId: string, position: number, chunk: BlobChunk): Promise<void> {
    await this.call(this.caller.executor.blobs.writeRunBlob, { blobId, position, ...chunk });
  }

  readBlob(blobId: string, position: number): Promise<BlobChunk> {
    return this.call(this.caller.executor.blobs.readRunBlob, { blobId, position });
  }

  withoutRedactedValues(text: string): string {
    return this.caller.redaction.text(text);
  }

  async remoteOf(repo: GitHubRepo): Promise<GitRemote> {
    const { relayPath } = await this.call(this.helpers.resolveRepo, { repo });
    if (!relayPath) return { url: repo.url };
    const { url, key } = this.caller.executor.server;
    return { url: url.replace(/\/+$/, '') + relayPath, authorization: `Bearer ${key}` };
  }

  async openPullRequest(repo: GitHubRepo, pullRequest: NewPullRequest) {
    const { url, number } = await this.call(this.helpers.openPullRequest, { repo, ...pullRequest });
    return { url, number };
  }

  async holdSlot(slot: Slot, holdMs: number): Promise<boolean> {
    return (await this.call(this.helpers.holdSlot, { ...slot, holdMs })).held;
  }

  async readSpend(): Promise<number> {
    return (await this.call(this.helpers.readSpend, {})).totalUsd;
  }

  get helpers() {
    return this.caller.executor.helpers;
  }

  /** Calls one of the `helpers` as this step, until it is answered. */
  call<Request, Response>(
    method: (request: Request, options: { headers: Record<string, string> }) => Promise<Response>,
    request: NoInfer<Request>,
  ): Promise<Response> {
    const { executor, identity, signal, redaction } = this.caller;
    const origin = {
      runId: identity.id,
      index: this.makesOneChange ? this.row?.index : undefined,
      redactedValues: redaction.valuesIn(request),
    };
    const headers = this.traceHeaders;
    return executor.persist(() => method({ ...request, origin }, { headers }), signal);
  }
}
