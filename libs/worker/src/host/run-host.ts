import { hash } from 'node:crypto';
import type { AgentPlatform, AgentSteps, StepSpec } from '@penstock/agents';
import { calledServiceOf, type Names } from '@penstock/api';
import {
  answerSignal,
  MOVED_REQUEST,
  outcomeSignal,
  PARENT_HEADER,
  RUN_HEADER,
  stepSignal,
  type CodeRunIdentity,
} from '@penstock/restate';
import { isProcessing, reseed } from '@penstock/restate/sdk-internals';
import {
  ambient,
  HOST,
  type Answer,
  type Asking,
  type RunHost,
  type Wait,
  type Work,
} from '@penstock/sdk/host';
import { formatOfStep, serdeOf, stepSerde, type JsonFormat } from '@penstock/sdk/payloads';
import * as restate from '@restatedev/restate-sdk';
import type { Progress, RequestOutcome } from 'penstock/sdk';
import type { ZodType } from 'zod';
import type { Hosted } from './modules';
import type { StepPlatform } from './platform';
import type { Reporter } from './reporter';
import { nameOf, serdeFor, useFormat } from './serdes';
import type { Entry, Row, Steps } from './steps';
import { DOUBTFUL_REQUEST } from './wording';

/** Penstock's own bookkeeping, which makes no step. */
const BOOKKEEPING = /^(?:db|emit|journal)-/;

interface Addressed {
  service: string;
  key?: string;
  idempotencyKey?: string;
  headers?: Record<string, string>;
}

interface HostedRunDependencies {
  context: restate.Context;
  identity: CodeRunIdentity;
  names: Names;
  steps: Steps;
  reporter: Reporter | undefined;
  /** The author's, if the handler or its pipeline has one. */
  serde: restate.Serde<unknown> | undefined;
  format: JsonFormat;
  events: Map<string, ZodType>;
  source: Pick<Hosted, 'wording' | 'file'>;
  bodies: Set<object>;
  platformFor(row: Row | undefined): StepPlatform;
}

/** What the helpers find on a handler's context, and what makes that context's steps Penstock's. */
export class HostedRun implements RunHost, AgentSteps {
  summary: string | undefined;

  constructor(private readonly deps: HostedRunDependencies) {}

  get runId(): string {
    return this.deps.identity.id;
  }

  get organizationId(): string {
    return this.deps.names.organizationId;
  }

  get format(): JsonFormat {
    return this.deps.format;
  }

  /** Changes the context in place, since Restate's clients and combinators hold on to it. */
  install(): void {
    const { context, identity, names, format, serde } = this.deps;
    const { id: runId, definitionHash, loopLaunched } = identity;
    const plain = context.run.bind(context);
    const call = context.genericCall.bind(context);
    const send = context.genericSend.bind(context);
    const linked = <Call extends Addressed>(made: Call): Call => {
      const { [RUN_HEADER]: _, ...headers } = made.headers ?? {};
      const keys = { key: nameOf(made.key), idempotencyKey: nameOf(made.idempotencyKey) };
      const service = calledServiceOf(names, made.service);
      return { ...made, ...keys, service, headers: { ...headers, [PARENT_HEADER]: runId } };
    };
    const changes: Partial<restate.Context> = {
      runRef: { runKind: 'pipeline', runId, definitionHash },
      loopLaunched,
      date: { now: () => plain(() => Date.now()), toJSON: () => plain(() => new Date().toJSON()) },
      genericCall: (made) => call(linked(made)),
      genericSend: (made) => send(linked(made)),
    };
    Object.assign(context, changes, { run: this.run.bind(this), [HOST]: this });
    useFormat(context, format, serde);
    // A check cannot learn Restate's own seed.
    reseed(context, BigInt(`0x${hash('sha256', runId).slice(0, 16)}`));
  }

  step<T>(name: string, work: (platform: StepPlatform) => Promise<T>): restate.RestatePromise<T> {
    return this.enter({ name, row: this.deps.steps.newRow(name, 'helper') }, work);
  }

  wait(name: string, label = name): Wait {
    const { context, steps } = this.deps;
    const row = steps.newRow(label, 'helper');
    return {
      open: (work) => this.enter({ name: `journal-${name}`, row, opens: true }, work),
      rest: (ms) =>
        restate.RestatePromise.race([context.signal(stepSignal(row.index)), context.sleep(ms)]),
      close: (work) => this.enter({ name, row }, work),
    };
  }

  ask<T>(
    { name, title, open }: Asking,
    read: (outcome: RequestOutcome) => T,
  ): restate.RestatePromise<T> {
    const { context, steps, identity } = this.deps;
    const { wording, file } = this.deps.source;
    const row = steps.newRow(name, 'helper');
    const opening = this.enter({ name, row, opens: true }, async (platform) => ({
      hitlId: await open(platform),
      stamp: wording.stampOf(file, title),
    })).map((opened, failure) => {
      if (!opened) throw failure;
      const found = wording.identify(file, title, opened.stamp);
      if (found === 'same') return;
      const message = found === 'another' ? MOVED_REQUEST : `${MOVED_REQUEST}. ${DOUBTFUL_REQUEST}`;
      // This is no TerminalError, so the attempt ends here, and no answer is handed on.
      throw new Error(message);
    });
    const outcome = context.signal(
      outcomeSignal(identity.id, row.index),
      serdeOf<RequestOutcome>(this.format),
    );
    return restate.RestatePromise.all([opening, outcome]).map((both, failure) => {
      if (!both) throw failure;
      const [, closed] = both;
      return steps.conclude(row, Date.parse(closed.closedAt ?? ''), serdeOf(this.format), () =>
        read(closed),
      );
    });
  }

  delegate<T>(
    name: string,
    open: Work<string>,
    read: (answer: Answer) => T,
  ): restate.RestatePromise<T> {
    const { context, steps } = this.deps;
    const row = steps.newRow(name, 'helper');
    const opening = this.enter({ name, row, opens: true }, open);
    const answer = context.signal(
      answerSignal(this.runId, row.index),
      serdeOf<Answer>(this.format),
    );
    return restate.RestatePromise.all([opening, answer]).map((both, failure) => {
      if (!both) throw failure;
      const [, ended] = both;
      return steps.conclude(row, Date.parse(ended.finishedAt), serdeOf(this.format), () =>
        read(ended),
      );
    });
  }

  take<T>(
    { name, type, outputOfFailure, ...options }: StepSpec,
    work: (platform: AgentPlatform) => Promise<T>,
  ) {
    const row = type && this.deps.steps.newRow(name, type, outputOfFailure);
    return this.enter({ name, row, options }, work);
  }

  setProgress({ percentage, stage, message }: Progress): void {
    if (!isProcessing(this.deps.context)) return;
    const progress = {
      percentage,
      stage: stage?.slice(0, 200).toWellFormed(),
      message: message?.slice(0, 2000).toWellFormed(),
    };
    this.deps.reporter?.add({ progress });
  }

  setSummary(text: string): void {
    this.summary = text.slice(0, 10_000).toWellFormed();
    // A replay does not come by one that is given inside a step.
    if (ambient.getStore()?.platform) this.deps.reporter?.add({ summary: this.summary });
  }

  eventSchema(name: string): ZodType | undefined {
    return this.deps.events.get(name);
  }

  private run(
    first: string | restate.RunAction<unknown>,
    second?: restate.RunAction<unknown>,
    options?: restate.RunOptions<unknown>,
  ): restate.RestatePromise<unknown> {
    const [name, action] = typeof first === 'function' ? ['', first] : [nameOf(first), second];
    if (typeof name !== 'string' || typeof action !== 'function') {
      throw new TypeError('ctx.run takes a name and a function');
    }
    if (ambient.getStore()?.platform) {
      throw new restate.TerminalError(`The step "${name}" cannot be taken inside another`);
    }
    const { steps, serde, bodies } = this.deps;
    const row = BOOKKEEPING.test(name) ? undefined : steps.newRow(name || 'run', 'run');
    const body = async () => {
      bodies.add(body);
      try {
        return await action();
      } finally {
        bodies.delete(body);
      }
    };
    return this.enter({ name, row, options }, body, options?.serde ?? serde);
  }

  private enter<T>(
    entry: Omit<Entry<T>, 'work' | 'serde'>,
    work: (platform: StepPlatform) => Promise<T>,
    given?: restate.Serde<T>,
  ) {
    const format = formatOfStep(this.format);
    const within = () => {
      const platform = this.deps.platformFor(entry.row);
      return ambient.run({ host: this, format, platform }, work, platform);
    };
    const serde = serdeFor(given, stepSerde<T>(format, this.format));
    return this.deps.steps.enter({ ...entry, serde, work: within });
  }
}

export function stepsOf(context: restate.Context): HostedRun {
  const host: unknown = Reflect.get(context, HOST);
  if (host instanceof HostedRun) return host;
  throw new TypeError('The agents are being run without their host');
}
