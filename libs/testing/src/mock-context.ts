import { randomUUID } from 'node:crypto';
import { LosslessJson, ownMember } from '@penstock/json';
import { millisecondsOf, providePromiseWithResolvers } from '@penstock/restate';
import { messageOf } from '@penstock/sdk/errors';
import { ambient, HOST } from '@penstock/sdk/host';
import { provideBigIntToJson, serdeOf } from '@penstock/sdk/payloads';
import { restate } from 'penstock/sdk';
import { MockClock } from './mock-clock';
import { keptBy, mockHost } from './mock-host';
import type { MockOptions, MockRecord } from './mock-options';

/** A context for a service, a workflow or an object. */
export type MockContext = restate.WorkflowContext &
  restate.ObjectContext & {
    /** What has been done with it. */
    readonly mock: MockRecord;
    /** Runs one of a pipeline's handlers with it, as a worker would. */
    invoke<Output = unknown>(
      pipeline: { name: string },
      handler: string,
      input?: unknown,
    ): Promise<Output>;
  };

/**
 * A context for unit tests. Steps run once and are not retried, a sleep takes no time, and nothing
 * is replayed. To see that a pipeline replays, use `startTestStack({ forceReplay: true })`.
 */
export function mockContext(options: MockOptions = {}): MockContext {
  providePromiseWithResolvers();
  provideBigIntToJson();
  const { key = 'key', loopLaunched = false, now = Date.now() } = options;
  const clock = new MockClock(now);
  const mock: MockRecord = {
    steps: [],
    calls: [],
    events: [],
    measures: [],
    requests: [],
    messages: [],
    widgetChanges: [],
    bindings: [],
    turns: [],
    toolCalls: [],
    progress: [],
    summary: undefined,
    spend: [],
    state: { ...options.state },
    kv: { ...options.kv },
    blobs: { ...options.blobs },
  };
  const format = new LosslessJson();
  const kept = keptBy(serdeOf(format));
  const sent = keptBy(serdeOf(format, 'print'));
  const host = mockHost(options, mock, clock, { runId: randomUUID(), format });
  const context = {
    [HOST]: host,
    mock,
    key,
    loopLaunched,
    runRef: { runKind: 'pipeline', runId: host.runId, definitionHash: '0'.repeat(64) },
    console,
    rand: { random: Math.random, uuidv4: randomUUID },
    date: { now: async () => clock.now, toJSON: async () => new Date(clock.now).toJSON() },
    request: () => ({
      id: 'inv_mock',
      headers: new Map(),
      attemptHeaders: new Map(),
      extraArgs: [],
    }),
    sleep: (duration: restate.Duration | number) => clock.durable(clock.sleep(duration)),
    run(
      first: string | (() => unknown),
      second?: () => unknown,
      retry?: restate.RunOptions<unknown>,
    ) {
      const [name, action] = typeof first === 'function' ? ['run', first] : [first, second];
      const step = host.step(name, async () => action?.());
      const isLimited = (retry?.maxRetryAttempts ?? retry?.maxRetryDuration) !== undefined;
      return isLimited ? clock.durable(step.catch(asLastAttempt)) : step;
    },
    ...mockState(mock, clock, kept),
    ...mockAnswers(options, clock, kept),
    ...mockClients(options, mock, clock, kept),
    invoke(pipeline: object, handler: string, input: unknown) {
      const routes = ['service', 'workflow', 'object']
        .map((kind) => Reflect.get(pipeline, kind))
        .find(Boolean);
      if (!routes?.[handler]) throw new TypeError(`The pipeline has no handler "${handler}"`);
      return ambient.run({ host, format }, async () =>
        sent(await routes[handler](context, sent(input))),
      );
    },
  };
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- it has what a handler uses
  return context as unknown as MockContext;
}

/** A step that limits its retries ends as it does once they are used up. */
function asLastAttempt(error: unknown): never {
  if (error instanceof restate.TerminalError) throw error;
  throw new restate.TerminalError(messageOf(error));
}

type Keep = (value: unknown) => unknown;

function mockState(mock: MockRecord, clock: MockClock, kept: Keep) {
  return {
    get: (name: string) =>
      clock.durable(Promise.resolve(kept(ownMember(mock.state, name) ?? null))),
    stateKeys: () => clock.durable(Promise.resolve(Object.keys(mock.state))),
    set(name: string, value: unknown) {
      mock.state = { ...mock.state, [name]: kept(value) };
    },
    clear(name: string) {
      delete mock.state[name];
    },
    clearAll: () => void (mock.state = {}),
  };
}

/** Awakeables, and a workflow's promises. */
function mockAnswers(
  { awakeables = [], promises = {} }: MockOptions,
  clock: MockClock,
  kept: Keep,
) {
  const slots = new Map<string, PromiseWithResolvers<unknown>>();
  const answers = new Map<string, unknown>();
  const slotOf = (name: string) => {
    const slot = slots.get(name) ?? Promise.withResolvers();
    slots.set(name, slot);
    slot.promise.catch(() => {});
    return slot;
  };
  const resolve = (name: string, value: unknown) => {
    if (!answers.has(name)) answers.set(name, kept(value));
    slotOf(name).resolve(answers.get(name));
  };
  const reject = (name: string, reason: string) =>
    slotOf(name).reject(new restate.TerminalError(reason));
  for (const [index, value] of awakeables.entries()) resolve(`awakeable-${index}`, value);
  for (const [name, value] of Object.entries(promises)) resolve(`promise ${name}`, value);

  let made = 0;
  return {
    awakeable() {
      const id = `awakeable-${made++}`;
      return { id, promise: clock.durable(slotOf(id).promise) };
    },
    resolveAwakeable: resolve,
    rejectAwakeable: reject,
    promise(given: string) {
      const name = `promise ${given}`;
      const get = () => clock.durable(slotOf(name).promise);
      return Object.assign(get(), {
        get,
        peek: async () => answers.get(name),
        resolve: async (value: unknown) => resolve(name, value),
        reject: async (reason: string) => reject(name, reason),
      });
    },
  };
}

function mockClients({ calls = {} }: MockOptions, mock: MockRecord, clock: MockClock, kept: Keep) {
  const clientOf = (isSend: boolean) => (pipeline: { name: string }, key?: string) =>
    new Proxy(
      {},
      {
        get:
          (_, handler: string) =>
          (...args: unknown[]) => {
            const sending = args.find((each) => each instanceof restate.SendOpts)?.getOpts();
            const [given] = args.filter(
              (each) => !(each instanceof restate.SendOpts || each instanceof restate.Opts),
            );
            const call = { target: `${pipeline.name}/${handler}`, key, input: kept(given) };
            mock.calls.push(
              isSend ? { ...call, delayMs: millisecondsOf(sending?.delay ?? 0) } : call,
            );
            const invocationId = Promise.resolve(`inv_mock${mock.calls.length}`);
            if (isSend) return { invocationId };
            const standIn = ownMember(calls, call.target);
            if (!standIn) {
              throw new TypeError(`Give mockContext a stand-in: calls: { '${call.target}': … }`);
            }
            const answer = clock.work(() => Reflect.apply(standIn, undefined, [call.input, key]));
            return Object.assign(clock.durable(answer.then(kept)), { invocationId });
          },
      },
    );
  const [call, send] = [clientOf(false), clientOf(true)];
  return {
    client: call,
    serviceClient: call,
    objectClient: call,
    workflowClient: call,
    sendClient: send,
    serviceSendClient: send,
    objectSendClient: send,
    workflowSendClient: send,
  };
}
