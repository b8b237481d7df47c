import { create } from '@bufbuild/protobuf';
import {
  ContextRefSchema,
  DeskService,
  failedPrecondition,
  isoOf,
  PostService,
  requestSpecOf,
  SurfaceSchema,
  ThreadSchema,
  type Request,
} from '@penstock/api';
import { messageOptionsSchema } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';
import { outcomeSignal } from '@penstock/restate';
import {
  Batcher,
  checked,
  connectTo,
  peerOf,
  Queue,
  readConfig,
  setting,
  traceFrom,
  workOn,
  type Database,
  type Loop,
  type Peer,
  type ServiceContext,
  type Trace,
} from '@penstock/service-kit';
import type { MessageOrigin, PeoplePort, Question } from '../../engines/graph/ports';
import type { EndHook } from '../../runs/ending/ending';
import type { Run, RunIdentity } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';
import type { Contexts } from './contexts';
import { forPeople } from './redaction';

type Asker = Pick<RunIdentity, 'id' | 'organizationId'>;

interface Asking {
  runId: string;
  step: string;
  waits: boolean;
  isLive?: boolean;
}

/** The way from a run to hitl and the notifier, for graphs and code alike. */
export class People implements PeoplePort {
  readonly hitl: Peer<typeof DeskService>;
  readonly notifier: Peer<typeof PostService>;
  private readonly closings: Queue;
  private readonly loop: Loop;
  private readonly askings = new Batcher<Asking>((askings) =>
    this.deps.runStore.write((transaction) => markAll(transaction, askings)),
  );

  constructor(
    context: ServiceContext,
    private readonly deps: { database: Database; runStore: RunStore; contexts: Contexts },
  ) {
    const url = setting.url('http', 'https');
    const config = readConfig(context.env, { PENSTOCK_HITL_URL: url, PENSTOCK_NOTIFIER_URL: url });
    this.hitl = peerOf(context, DeskService, connectTo('hitl', config.PENSTOCK_HITL_URL, context));
    const notifier = connectTo('notifier', config.PENSTOCK_NOTIFIER_URL, context);
    this.notifier = peerOf(context, PostService, notifier);
    this.closings = new Queue(deps.database, 'closings');
    this.loop = workOn(this.closings, context, "close ended runs' requests", async (job) => {
      const ended = JSON.parse(Buffer.from(job.payload).toString());
      const trace = traceFrom((name) => job.headers[name]);
      await this.hitl(trace, (desk, options) => desk.closeForRun(ended, options));
    });
  }

  /** The run is marked first, so that its end cannot miss the request. */
  async ask(question: Question) {
    const { run, invocationId, step, isDetached, trace, redactor } = question;
    if (run.spec.isDry) throw failedPrecondition('A dry run cannot open an approval request.');
    const given = forPeople(isJsonObject(question.options) ? question.options : {}, redactor);
    const about = await this.deps.contexts.about(run, given.about);
    const spec = specFor({ ...question, options: { ...given, about } });
    await this.markAsking(run, step, !isDetached);
    const { id, organizationId, pipelineId } = run;
    const signal = isDetached ? '' : outcomeSignal(id, step);
    const origin = {
      id,
      pipelineId,
      pipelineKey: run.spec.pipelineKey,
      redactPaths: run.spec.redactPaths,
      ...run.spec.chain,
    };
    const request = { organizationId, spec, key: keyOf(id, step), openedBy: `run:${id}` };
    return this.hitl(trace, (desk, options) =>
      desk.openOnBehalf({ ...request, run: { ...origin, invocationId, signal } }, options),
    );
  }

  /** Notes that a run has to do with people. It is `WAITING` while any step `waits` for them. */
  async markAsking(run: Asker, step: string, waits: boolean): Promise<void> {
    const asking: Asking = { runId: run.id, step, waits };
    await this.askings.add(asking);
    if (!asking.isLive) throw failedPrecondition('The run has ended.');
  }

  /** The request that a step has opened, if hitl has it. */
  async requestOf({ id, organizationId }: Asker, step: string) {
    const { request } = await this.hitl(undefined, (desk, options) =>
      desk.describeRequest({ organizationId, key: keyOf(id, step) }, options),
    );
    return request;
  }

  /** Has hitl send a step the outcome of its closed request again. */
  async repeatOutcome({ id, organizationId }: Asker, step: string, { spec }: Request) {
    await this.hitl(undefined, (desk, options) =>
      desk.openOnBehalf({ organizationId, key: keyOf(id, step), spec }, options),
    );
  }

  /** Whether hitl is going to send this signal when a widget gets a submit. */
  async isWatching({ invocationId, name }: { invocationId: string; name: string }) {
    const { found } = await this.hitl(undefined, (desk, options) =>
      desk.findWatch({ invocationId, signal: name }, options),
    );
    return found;
  }

  /** Gives the delivery's id. What has no surface here goes to the status surface. */
  async notify(
    { organizationId, run, key, trace, redactor }: MessageOrigin,
    written: Json,
  ): Promise<string> {
    const given = isJsonObject(written) ? forPeople(written, redactor) : written;
    const { to = 'ops', buttons = [], ...options } = checked(messageOptionsSchema, given);
    if (run?.spec.isDry) return 'dry-run';
    const { text, parseMode, chatId, file } = options;
    const isOfRun = !chatId && (to === 'ops' || to === 'invocation');
    const usual = isOfRun ? run?.spec.surfaces?.[to] : undefined;
    const surface = options.surface ?? usual ?? undefined;
    const rows = buttons.map((row) => ({ buttons: row }));
    const about = run && (await this.deps.contexts.about(run, options.about));
    const message = {
      text: text.toWellFormed(),
      parseMode,
      surface,
      chatId,
      to: to === 'owner' ? to : undefined,
      file,
      buttons: rows,
      about,
    };
    const isAnswer = surface && surface === run?.spec.surfaces?.invocation;
    const letter = {
      organizationId,
      message,
      thread: isAnswer ? run?.spec.surfaces?.thread : undefined,
    };
    const sent = await this.notifier(trace, (post, call) =>
      post.sendOnBehalf({ ...letter, key: `step/${key}`, runId: run?.id }, call),
    );
    return sent.id;
  }

  async telegramStatus(organizationId: string, account: string, trace: Trace) {
    const { status } = await this.notifier(trace, (post, options) =>
      post.readTelegramStatus({ organizationId, account }, options),
    );
    if (status?.status !== 'limited') return { status: 'ok' };
    return {
      status: 'limited',
      reason: status.reason,
      since: isoOf(status.since),
      ...(status.until && { until: isoOf(status.until) }),
      lastCheck: isoOf(status.lastCheck),
      nextCheckAt: isoOf(status.nextCheckAt),
    };
  }

  /** Has the requests of ended runs closed, through any crash. */
  readonly onRunsEnded: EndHook = async (transaction, ends) => {
    const jobs = ends
      .map(({ run }) => run)
      .filter(mayHaveOpenRequests)
      .map(({ id: runId, organizationId, status, spec }) => ({
        headers: spec.trace,
        payload: Buffer.from(
          JSON.stringify({ organizationId, runId, succeeded: status === 'SUCCEEDED' }),
        ),
      }));
    await this.closings.add(transaction.sql, jobs);
    if (jobs.length > 0) transaction.afterCommit.push(() => this.loop.wake());
  };

  close(): Promise<void> {
    return this.loop.close();
  }
}

/** A graph waits for each of its requests, so one that has succeeded has had them all closed. */
function mayHaveOpenRequests({ metadata, spec, status }: Run): boolean {
  if (!metadata?.asking) return false;
  return spec.code !== undefined || status !== 'SUCCEEDED' || metadata.asking.length > 0;
}

async function markAll(transaction: RunTransaction, askings: Asking[]): Promise<void> {
  const live = await transaction.lockLive(askings.map(({ runId }) => runId));
  const runs = new Map(live.map((run) => [run.id, run]));
  for (const asking of askings) {
    const run = runs.get(asking.runId);
    asking.isLive = run !== undefined;
    const others = run?.metadata?.asking?.filter((each) => each !== asking.step) ?? [];
    if (run) {
      transaction.annotate(run, { asking: asking.waits ? [...others, asking.step] : others });
    }
  }
}

function keyOf(runId: string, step: string): string {
  return `run/${runId}/${step}`;
}

function specFor({ run, kind, options, defaultExpiryHours: hours }: Question) {
  const spec = requestSpecOf(kind, options);
  const isForOps = isJsonObject(options) && options.to === 'ops';
  const usual = run.spec.surfaces?.[isForOps ? 'ops' : 'invocation'];
  // A page for certain people is not announced to the run's chat.
  const isPersonal = kind === 'widget' && spec.assignees.length > 0;
  const { thread } = run.spec.surfaces ?? {};
  if (spec.surfaces.length === 0 && usual && !isPersonal) {
    spec.surfaces = [create(SurfaceSchema, usual)];
    spec.thread = thread && create(ThreadSchema, thread);
  }
  // What is submitted on a page of a chat's agent belongs to the conversation that opened it.
  if (kind === 'widget' && thread && spec.about.length === 0) {
    spec.about = thread.reach.map((each) => create(ContextRefSchema, each));
  }
  if (hours === undefined || spec.expiresInMs !== undefined || spec.neverExpires) return spec;
  return {
    ...spec,
    ...(hours === 0 ? { neverExpires: true } : { expiresInMs: hours * 3_600_000 }),
  };
}
