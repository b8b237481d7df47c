import { setTimeout as sleep } from 'node:timers/promises';
import { create } from '@bufbuild/protobuf';
import { Code } from '@connectrpc/connect';
import {
  ApiError,
  failedPrecondition,
  invalidField,
  isFinal,
  notFound,
  StartRunRequestSchema,
  type CallHandlerRequest,
  type ResolveAwakeableRequest,
} from '@penstock/api';
import { printJson } from '@penstock/json';
import { invocationOfAwakeable } from '@penstock/restate';
import type { RestateClient } from '@penstock/restate/client';
import { isHiddenFrom, parsePayload, type Database, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { selectRuns } from '../../runs/store/rows';
import { stageSql } from '../../runs/store/stages';
import type { Waiters } from '../../runs/store/waiters';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import type { Starter } from '../../triggers/start/starter';

/**
 * Longer than a dispatcher's lease, within which a run that it has sent gets its invocation's id.
 */
const HANDOVER_TIMEOUT_MS = 6000;
const LONGEST_REJECTION = 10_000;

interface CallsDependencies {
  database: Database;
  catalog: Catalog;
  restate: RestateClient;
  starter: Starter;
  waiters: Waiters;
}

/** How callers reach into code that is running. */
export class Calls {
  constructor(
    private readonly limits: Limits,
    private readonly deps: CallsDependencies,
  ) {}

  async callHandler(call: MemberCall, request: CallHandlerRequest) {
    const { catalog, starter, waiters } = this.deps;
    const { $typeName: _, ...asked } = request;
    if (!asked.handler) throw invalidField('handler', 'Name the handler.');
    const pipeline = await catalog.pipelineNamed(askerOf(call), asked.pipeline);
    if (pipeline && !pipeline.code) {
      throw failedPrecondition(`"${pipeline.key}" is a graph. Start it with StartRun.`);
    }
    const { run: started, conflict } = await starter.start(
      call,
      create(StartRunRequestSchema, asked),
      {
        isUrgent: true,
      },
    );
    if (conflict) throw new ApiError(Code.AlreadyExists, conflict);
    if (isHiddenFrom(call, started.spec)) {
      throw new ApiError(
        Code.AlreadyExists,
        'Another key has made this call. Nothing was started.',
      );
    }
    const { id, status, outcome } = await waiters.until(call, started, (run) =>
      isFinal(run.status),
    );
    if (status === 'SUCCEEDED') {
      return { runId: id, outputJson: printJson(outcome?.output ?? null) };
    }
    const reason = outcome?.reasons.at(-1)?.slice(0, 1000);
    throw failedPrecondition(`The call, which is the run ${id}, ended as ${status}: ${reason}`);
  }

  async resolveAwakeable(call: MemberCall, { id, answer }: ResolveAwakeableRequest) {
    const invocationId = invocationOfAwakeable(id);
    if (!invocationId) throw invalidField('id', 'This is not the id of an awakeable.');
    const isRejection = answer.case === 'rejection';
    const text = answer.value || (isRejection ? 'Rejected' : 'null');
    const value = isRejection
      ? undefined
      : parsePayload(text, { field: 'value', limits: this.limits });

    const run = await this.runOf(call, invocationId);
    if (!run) throw notFound('live run with the awakeable', id);
    const redactor = await this.deps.catalog.redactorOf(run);
    const body = isRejection
      ? text.slice(0, LONGEST_REJECTION)
      : (redactor?.note(value).seal(text) ?? text);
    await this.deps.restate.answerAwakeable(id, isRejection ? 'reject' : 'resolve', body);
    return { runId: run.id };
  }

  /** Outside work can be done before the dispatcher has noted that the run began. */
  private async runOf(call: MemberCall, invocationId: string) {
    const giveUpAt = performance.now() + HANDOVER_TIMEOUT_MS;
    for (;;) {
      const runs = await this.deps.database.use((sql) =>
        selectRuns(
          sql,
          `organization_id = $1 and target is not null and stage is not null
           and (invocation_id = $2 or stage = ${stageSql('dispatching')}) order by invocation_id limit 1`,
          [call.caller.organizationId, invocationId],
        ),
      );
      const run = runs.find((each) => each.invocationId === invocationId);
      if (run || runs.length === 0 || performance.now() > giveUpAt) return run;
      await sleep(25, undefined, { signal: call.signal() });
    }
  }
}
