import { randomUUID } from 'node:crypto';
import type { BlobChunk } from '@penstock/api/blobs';
import { ownMember } from '@penstock/json';
import type { Answer, Order, Platform, ResourceQuery, WidgetPush } from '@penstock/sdk/host';
import { keptJson, parseJson, stringifyJson } from '@penstock/sdk/json';
import { TerminalError } from '@restatedev/restate-sdk';
import type { GateAnswer, PullRequest, RequestOutcome, ResourceEvent } from 'penstock/sdk';
import { asRecorded, type MockQuestion } from './mock-answers';
import type { MockClock } from './mock-clock';
import { endOf } from './mock-delegation';
import type { MockOptions, MockRecord } from './mock-options';

/** Penstock, in memory. */
export class MockPlatform implements Platform {
  readonly traceHeaders = { traceparent: '' };
  private answered = 0;
  private readonly questions = new Map<string, MockQuestion>();
  private readonly orders = new Map<string, Order>();
  private readonly expiries = new Map<string, number>();
  /** How many of each resource's events have come. */
  private readonly heard = new Map<string, number>();

  constructor(
    private readonly options: MockOptions,
    private readonly record: MockRecord,
    private readonly clock: MockClock,
  ) {}

  now(): number {
    return this.clock.now;
  }

  async getValue(scope: string, key: string): Promise<string> {
    const hasExpired = (this.expiries.get(`${scope}\n${key}`) ?? Infinity) <= this.now();
    const value = ownMember(ownMember(this.record.kv, scope) ?? {}, key);
    return hasExpired || value === undefined ? '' : keptJson(value, 'The value');
  }

  async setValue(scope: string, key: string, valueJson: string, expiresAtMs = Infinity) {
    const { [key]: _, ...others } = ownMember(this.record.kv, scope) ?? {};
    const values = valueJson ? { ...others, [key]: parseJson(valueJson) } : others;
    this.record.kv = { ...this.record.kv, [scope]: values };
    this.expiries.set(`${scope}\n${key}`, expiresAtMs);
  }

  async emitEvent(name: string, payloadJson: string, resources: string[]): Promise<string> {
    if (this.options.loopLaunched) return randomUUID();
    this.record.events.push({ name, payload: parseJson(payloadJson), resources });
    return randomUUID();
  }

  async recordMeasure(measureJson: string): Promise<void> {
    if (!this.options.loopLaunched) this.record.measures.push(JSON.parse(measureJson));
  }

  async askGate(trigger: string, inputJson: string): Promise<string> {
    const gate = ownMember(this.options.gates ?? {}, trigger);
    const output = parseJson(inputJson);
    const given: Partial<GateAnswer> = gate ? Reflect.apply(gate, undefined, [output]) : {};
    const { verdict = !gate ? 'skipped' : given.passed === false ? 'rejected' : 'allowed' } = given;
    const passed = verdict === 'allowed' || verdict === 'skipped';
    const nothing = {
      reasons: [],
      violations: [],
      statusEntries: [],
      emittedEvents: [],
      runId: null,
    };
    return stringifyJson({ verdict, passed, output, ...nothing, ...given });
  }

  async bookSpend(spend: Parameters<Platform['bookSpend']>[0]): Promise<void> {
    this.record.spend.push({
      ...spend,
      billing: spend.billing === 'subscription' ? 'subscription' : 'metered',
    });
  }

  async openResource(resource: string): Promise<string> {
    return String(this.heard.get(resource) ?? 0);
  }

  async watchResource(query: ResourceQuery): Promise<boolean> {
    return this.eventsFor(query).length > 0;
  }

  async readResource(query: ResourceQuery) {
    const count = this.given(query.resource).length;
    this.heard.set(query.resource, count);
    return { eventsJson: stringifyJson(this.eventsFor(query)), cursor: String(count) };
  }

  async askPeople(kind: string, optionsJson: string) {
    this.refuseIfDry('cannot open an approval request');
    const options = JSON.parse(optionsJson);
    this.record.requests.push({ kind, ...options });
    const expiresAt = new Date(this.now() + (options.expiresInMs ?? 0)).toISOString();
    const id = randomUUID();
    this.questions.set(id, options);
    return { id, expiresAt };
  }

  async pushToWidget({ id: widgetId, stateJson, eventJson, media, close }: WidgetPush) {
    this.refuseIfDry('cannot change a widget');
    this.record.widgetChanges.push({
      widgetId,
      ...(stateJson && { state: JSON.parse(stateJson) }),
      ...(eventJson && { event: JSON.parse(eventJson) }),
      ...(media && { media: media.name }),
      ...(close && { close }),
    });
    return true;
  }

  async takeSubmits(_widgetId: string, after: number) {
    const someone = { by: 'key:mock', name: 'mock', at: new Date(this.now()).toISOString() };
    const submits = (this.options.submits ?? [])
      .slice(after, after + 1)
      .map((data) => ({ seq: after + 1, data, ...someone }));
    return { submitsJson: stringifyJson(submits), lastSeq: after + submits.length, closed: false };
  }

  async bindContext(optionsJson: string, remove: boolean): Promise<void> {
    this.refuseIfDry('cannot bind a context');
    this.record.bindings.push({ ...JSON.parse(optionsJson), bound: !remove });
  }

  async notify(optionsJson: string): Promise<string> {
    if (this.options.loopLaunched) return 'dry-run';
    this.record.messages.push(JSON.parse(optionsJson));
    return randomUUID();
  }

  async checkTelegram(): Promise<string> {
    return '{"status":"ok"}';
  }

  async delegate(order: Order): Promise<string> {
    const runId = randomUUID();
    this.orders.set(runId, order);
    return runId;
  }

  async waitDelegated(runId: string): Promise<Answer> {
    const order = this.orders.get(runId);
    if (!order) throw new TypeError('Nothing was delegated to this run');
    const end = await endOf(order, this.options, this.record);
    const finishedAt = new Date(this.now()).toISOString();
    const nothing = { output: null, errorClass: null, reason: '' };
    return { runId, pipeline: order.pipeline ?? 'agent', finishedAt, ...nothing, ...end };
  }

  /** The change that a mock's turn holds back is its pull request. */
  async pushChange(changeJson: string): Promise<PullRequest> {
    return JSON.parse(changeJson);
  }

  async writeBlob(blobId: string, _position: number, { content }: BlobChunk): Promise<void> {
    const { blobs } = this.record;
    blobs[blobId] = Buffer.concat([blobs[blobId] ?? Buffer.alloc(0), content]);
  }

  async readBlob(blobId: string): Promise<BlobChunk> {
    const content = ownMember(this.record.blobs, blobId);
    if (!content) throw new TerminalError(`The mock has no blob "${blobId}"`);
    return { content, isLast: true };
  }

  /** The outcome of the next request that is waited for. */
  nextOutcome(hitlId: string): RequestOutcome {
    const answer = this.options.answers?.[this.answered++] ?? 'expired';
    const common = { hitlId, runId: null, kind: '', title: '', votes: [], closedAt: null };
    return answer === 'expired'
      ? { ...common, decision: 'cancelled', reason: 'expired: the mock has no answer' }
      : { ...common, decision: 'answered', ...asRecorded(answer, this.questions.get(hitlId)) };
  }

  private refuseIfDry(what: string): void {
    if (this.options.loopLaunched) throw new TerminalError(`A dry run ${what}.`);
  }

  private given(resource: string) {
    return ownMember(this.options.resources ?? {}, resource) ?? [];
  }

  private eventsFor({ resource, cursor, authors, ignoredAuthors }: ResourceQuery): ResourceEvent[] {
    const createdAt = new Date(this.now()).toISOString();
    const defaults = {
      source: 'mock',
      name: 'Event',
      payload: {},
      resources: [resource],
      author: null,
    };
    return this.given(resource)
      .map((event, index) => ({ eventId: `event-${index}`, createdAt, ...defaults, ...event }))
      .slice(Number(cursor))
      .filter(({ author }) => authors.length === 0 || authors.includes(author ?? ''))
      .filter(({ author }) => !ignoredAuthors.includes(author ?? ''));
  }
}
