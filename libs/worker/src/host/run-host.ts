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
import { flatMap, isProcessing, reseed } from '@penstock/restate/sdk-internals';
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
import type { Action, Checkpoint } from './checkpoint';
import { useCheckpoint, watch } from './checkpointed-context';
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

interface OpenedStep {
  row: Row;
  action: Action;
  opening: restate.RestatePromise<unknown>;
  signal: string;
}

interface HostedRunDependencies {
  context: restate.Context;
  identity: CodeRunIdentity;
  names: Names;
  steps: Steps;
  checkpoint: Checkpoint;
  reporter: Reporter | undefined;
  /** The author's, if the handler or its pipeline has one. */
  serde: restate.Serde<unknown> | undefined;
  format: JsonFormat;
  events: Map<string, ZodType>;
  source: Pick<Hosted, 'wording' | 'file' | 'kind'>;
  bodies: Set<object>;
  platformFor(row: Row | undefined): StepPlatform;
}

/** What the helpers find on a handler's context, and what makes that context's steps Penstock's. */
export class HostedRun implements RunHost, AgentSteps {
  summary: string | undefined;
  readonly flatMap = flatMap;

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
    const { context, identity, names, format, serde, checkpoint, source } = this.deps;
    const { id: runId, definitionHash, loopLaunched } = identity;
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
      genericCall: (made) => call(linked(made)),
      genericSend: (made) => send(linked(made)),
    };
    Object.assign(context, changes);
    useCheckpoint(context, checkpoint, {
      serde: serdeFor(serde, serdeOf(format)),
      kind: source.kind,
    });
    Object.assign(context, { run: this.run.bind(this), [HOST]: this });
    useFormat(context, format, serde);
    // A check cannot learn Restate's own seed.
    reseed(context, BigInt(`0x${hash('sha256', checkpoint.seed).slice(0, 16)}`));
  }

  step<T>(
    name: string,
    work: (platform: StepPlatform) => Promise<T>,
    key?: string,
  ): restate.RestatePromise<T> {
    const { steps, checkpoint } = this.deps;
    if (name === 'openWidget') {
      checkpoint.noteObstacle('It opened a widget, which closed when it failed.');
    }
    const action = checkpoint.begin('step', key ? `${name} ${key}` : name);
    return this.enter({ name, action, row: steps.newRow(name, 'helper') }, work);
  }

  wait(name: string, label = name): Wait {
    const { context, steps, checkpoint } = this.deps;
    const row = steps.newRow(label, 'helper');
    const [opening, closing] = [
      checkpoint.begin('wait', `open ${label}`),
      checkpoint.begin('wait', label),
    ];
    // A wait that had not ended begins anew.
    opening.earlier &&= closing.earlier && opening.earlier;
    return {
      open: (work) =>
        this.enter({ name: `journal-${name}`, row, action: opening, opens: true }, work),
      rest: (ms) =>
        restate.RestatePromise.race([
          context.signal(stepSignal(row.index)),
          context.sleep(closing.earlier ? 0 : ms),
        ]),
      close: (work) => this.enter({ name, row, action: closing }, work),
    };
  }

  ask<T>(
    { name, title, key, open }: Asking,
    read: (outcome: RequestOutcome) => T,
  ): restate.RestatePromise<T> {
    const { steps, checkpoint, source } = this.deps;
    const { wording, file } = source;
    const action = checkpoint.begin('step', `${name} ${key ?? title}`);
    const row = steps.newRow(name, 'helper');
    const opening = this.enter({ name, row, opens: true }, async (platform) => ({
      hitlId: action.earlier ? '' : await open(platform),
      stamp: wording.stampOf(file, title, key),
    })).map((opened, failure) => {
      if (!opened) throw failure;
      const found = wording.identify(file, title, opened.stamp, key);
      if (found === 'same') return;
      const message = found === 'another' ? MOVED_REQUEST : `${MOVED_REQUEST}. ${DOUBTFUL_REQUEST}`;
      // This is no TerminalError, so the attempt ends here, and no answer is handed on.
      throw new Error(message);
    });
    const signal = outcomeSignal(this.runId, row.index);
    return this.answered({ row, action, opening, signal }, read, ({ closedAt }) => closedAt);
  }

  delegate<T>(
    name: string,
    open: Work<string>,
    read: (answer: Answer) => T,
  ): restate.RestatePromise<T> {
    const action = this.deps.checkpoint.begin('call', name);
    const row = this.deps.steps.newRow(name, 'helper');
    const opening = this.enter({ name, row, opens: true }, action.earlier ? async () => '' : open);
    const signal = answerSignal(this.runId, row.index);
    return this.answered({ row, action, opening, signal }, read, ({ finishedAt }) => finishedAt);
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
    const [name, work] = typeof first === 'function' ? ['', first] : [nameOf(first), second];
    if (typeof name !== 'string' || typeof work !== 'function') {
      throw new TypeError('ctx.run takes a name and a function');
    }
    if (ambient.getStore()?.platform) {
      throw new restate.TerminalError(`The step "${name}" cannot be taken inside another`);
    }
    const { steps, serde, bodies, checkpoint } = this.deps;
    const action = checkpoint.begin('step', name || 'run');
    const row = BOOKKEEPING.test(name) ? undefined : steps.newRow(name || 'run', 'run');
    const body = async () => {
      bodies.add(body);
      try {
        return await work();
      } finally {
        bodies.delete(body);
      }
    };
    return this.enter({ name, row, action, options }, body, options?.serde ?? serde);
  }

  /** Ends a step that has been opened, once a signal has brought its answer. */
  private answered<Given, T>(
    { row, action, opening, signal }: OpenedStep,
    read: (answer: Given) => T,
    timeOf: (answer: Given) => string | null,
  ): restate.RestatePromise<T> {
    const { context, steps } = this.deps;
    const serde = serdeOf<Given>(this.format);
    row.reused = action.earlier !== undefined;
    const answer = action.earlier
      ? restate.RestatePromise.resolve(serde.deserialize(action.earlier))
      : context.signal(signal, serde);
    const result = restate.RestatePromise.all([opening, answer]).map<T>((both, failure) => {
      if (!both) throw failure;
      const [, given] = both;
      const value = steps.conclude<T>(
        row,
        Date.parse(timeOf(given) ?? ''),
        serdeOf(this.format),
        () => read(given),
      );
      action.finish(serde.serialize(given));
      return value;
    });
    return watch(action, result);
  }

  private enter<T>(
    entry: Omit<Entry<T>, 'work' | 'serde'>,
    work: (platform: StepPlatform) => Promise<T>,
    given?: restate.Serde<T>,
  ) {
    const format = formatOfStep(this.format);
    const within = () => {
      const platform = this.deps.platformFor(entry.row);
      const step = { host: this, format, platform, hasEnded: false };
      return ambient.run(step, async () => work(platform)).finally(() => (step.hasEnded = true));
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
