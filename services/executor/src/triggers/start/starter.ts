import {
  fields,
  isUnavailable,
  labels,
  plainSubject,
  subjectDocument,
  targetKeySchema,
  unavailable,
  type StartRunRequest,
  type SubjectDocument,
} from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import type { Json } from '@penstock/json';
import type { RestateClient } from '@penstock/restate/client';
import {
  checked,
  derivedId,
  parsePayload,
  SizedBatcher,
  type Database,
  type MemberCall,
} from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Admission, Draft } from '../../runs/admission/admission';
import type { Backlog } from '../../runs/admission/backlog';
import { causeOfKey, childWorkflows, firstRunOf } from '../../runs/admission/repeats';
import { targetOf } from '../../runs/admission/targets';
import type { RunReader } from '../../runs/store/reader';
import { chainAfter, isWorkflowRun, type Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import type { Provenance } from '../../shared/restate/provenance';
import { checkFinerRules } from './finer-rules';

const startRule = z.object({
  pipeline: fields.line(100).min(1),
  idempotencyKey: fields.line(200),
  handler: fields.line(100),
  targetKey: targetKeySchema.optional(),
  ...labels,
});

interface StarterDependencies {
  database: Database;
  runStore: RunStore;
  reader: RunReader;
  catalog: Catalog;
  backlog: Backlog;
  admission: Admission;
  restate: RestateClient;
  provenance: Provenance;
  /** Stores the subjects that new runs are about. */
  registerSubjects: (
    transaction: RunTransaction,
    subjects: { organizationId: string; subject: SubjectDocument }[],
  ) => Promise<void>;
}

type Asked = z.output<typeof startRule>;

type StartCall = Pick<MemberCall, 'trace'> & {
  caller: Pick<MemberCall['caller'], 'organizationId' | 'organizationName' | 'actor' | 'runId'>;
};

interface StartOptions {
  /**
   * It is a signal or a query: it goes ahead of the queue, however long that is, and has no card.
   */
  isUrgent?: boolean;
  /** Where its starter was. */
  chat?: SurfaceDocument;
}

interface Started {
  run: Run;
  /** An earlier start has made the run. */
  existing: boolean;
  /** Says that the workflow's id has already run with other input. */
  conflict?: string;
}

interface Start {
  draft: Draft;
  run?: Run | undefined;
}

/** A repeat is known by its workflow's id too, so the same idempotency key gives the same id. */
function workflowIdOf(pipelineId: string, { idempotencyKey: key }: Asked): string | undefined {
  if (!key) return undefined;
  return targetKeySchema.safeParse(key).data ?? derivedId(pipelineId, key);
}

/** Starts the pipeline that a caller names. */
export class Starter {
  private readonly batcher: SizedBatcher<Start>;

  constructor(
    private readonly limits: Limits,
    private readonly deps: StarterDependencies,
  ) {
    this.batcher = new SizedBatcher((starts) =>
      deps.runStore.write((transaction) => this.store(transaction, starts)),
    );
  }

  async start(
    call: StartCall,
    request: StartRunRequest,
    options: StartOptions = {},
  ): Promise<Started> {
    const { isUrgent = false, chat } = options;
    const { backlog } = this.deps;
    const subject = plainSubject(request.subject);
    const asked = checked(startRule, {
      ...request,
      subject,
      targetKey: request.targetKey || undefined,
    });
    const input = parsePayload(request.inputJson || '{}', { field: 'input', limits: this.limits });

    let refusal: unknown;
    try {
      const draft = await this.draftOf(call, asked, input);
      // Here, an outage of the registry fails only this start, and not its whole batch.
      draft.redactor = await this.deps.catalog.redactorFor(draft);
      await checkFinerRules(this.deps, draft);
      const invocation = chat ?? draft.surfaces?.invocation;
      const start: Start = {
        draft: { ...draft, isUrgent, surfaces: isUrgent ? { cardOf: null } : { invocation } },
      };
      if (!isUrgent) await backlog.requireRoom(call.caller.organizationId);
      if (!(await this.isTakenByCode(draft))) {
        await this.batcher.add(start, request.inputJson.length);
      }
      if (start.run) return { run: start.run, existing: false };
    } catch (error) {
      if (!(asked.idempotencyKey || asked.targetKey) || isUnavailable(error)) throw error;
      refusal = error;
    }
    // A repeat gets its first run, also if the pipeline is disabled or the queue is full by now.
    const first = await this.firstRun(call, asked, input);
    if (!first) throw refusal ?? unavailable('The first run with this key has just been removed.');
    return { ...first, existing: true };
  }

  private async draftOf(call: StartCall, asked: Asked, input: Json): Promise<Draft> {
    const { organizationId, organizationName, actor, runId } = call.caller;
    const starting = runId ? await this.deps.reader.find(organizationId, runId) : undefined;
    const pipeline = await this.deps.catalog.runnable(askerOf(call), asked.pipeline);
    const id = this.deps.admission.newId();
    const aim = { handler: asked.handler, key: asked.targetKey };
    const code = targetOf(pipeline, aim, input, workflowIdOf(pipeline.id, asked) ?? id);
    // A workflow can be asked for by its id, too.
    const key = asked.idempotencyKey || (isWorkflowRun(code) && asked.targetKey);
    return {
      id,
      organizationId,
      organizationName,
      pipeline,
      code,
      input,
      cause: key ? causeOfKey(key) : null,
      subject: subjectDocument(asked.subject ?? undefined),
      correlationId: asked.correlationId || null,
      startedBy: actor,
      // Agents that start each other's scenarios must come to an end.
      chain: starting && chainAfter(starting.id, starting.spec.chain),
      surfaces: { invocation: starting?.spec.surfaces?.invocation },
      trace: call.trace,
      unattended: false,
    };
  }

  private async firstRun(call: StartCall, asked: Asked, input: Json) {
    const pipeline = await this.deps.catalog.pipelineNamed(askerOf(call), asked.pipeline);
    if (!pipeline) return undefined;
    const { organizationId } = call.caller;
    const start = { ...asked, organizationId, pipelineId: pipeline.id, input };
    return this.deps.database.use((sql) => firstRunOf(sql, start));
  }

  /** The store refuses any other id that has been used. */
  private async isTakenByCode({ id, pipeline, code }: Draft): Promise<boolean> {
    const key = isWorkflowRun(code) && code?.key;
    if (!key || key === id) return false;
    return (
      (await this.deps.database.use((sql) => childWorkflows(sql, pipeline.id, key))).length > 0
    );
  }

  private async store(transaction: RunTransaction, starts: Start[]): Promise<void> {
    const runs = await this.deps.admission.admit(
      transaction,
      starts.map(({ draft }) => draft),
      { areNew: starts.every(({ draft }) => draft.cause === null) },
    );
    for (const [index, start] of starts.entries()) start.run = runs[index];
    await this.deps.registerSubjects(
      transaction,
      starts.flatMap(({ run, draft: { organizationId, subject } }) =>
        run && subject ? { organizationId, subject } : [],
      ),
    );
  }
}
