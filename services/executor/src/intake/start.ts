import {
  fields,
  invalidField,
  isUnavailable,
  labels,
  plainSubject,
  subjectDocument,
  unavailable,
  type StartRunRequest,
} from '@penstock/api';
import type { Limits } from '@penstock/graph';
import { Batcher, checked, type Database, type MemberCall } from '@penstock/service-kit';
import { z } from 'zod';
import { askerOf, type Catalog } from '../catalog/catalog';
import type { Change } from '../ledger/change';
import type { Ledger } from '../ledger/ledger';
import type { Run } from '../ledger/run';
import { runsCausedBy } from '../ledger/store';
import { parseInput } from '../runs/input';
import { registerSubjects } from '../subjects/store';
import type { Admission, Draft } from './admission';
import type { Backlog } from './backlog';

/** The only handler that a graph has. */
export const GRAPH_HANDLER = 'run';

export const causeOfKey = (idempotencyKey: string) => `key/${idempotencyKey}`;

const startRule = z.object({
  pipeline: fields.line(100).min(1),
  idempotencyKey: fields.line(200),
  ...labels,
});

interface Parts {
  database: Database;
  ledger: Ledger;
  catalog: Catalog;
  backlog: Backlog;
  admission: Admission;
}

interface Start {
  draft: Draft;
  run?: Run | undefined;
}

/** Starts the pipeline that a caller names. */
export class Starter {
  private readonly batcher: Batcher<Start>;

  constructor(
    private readonly limits: Limits,
    private readonly parts: Parts,
  ) {
    this.batcher = new Batcher((starts) =>
      parts.ledger.write((change) => this.store(change, starts)),
    );
  }

  async start(call: MemberCall, request: StartRunRequest): Promise<Run> {
    const { catalog, backlog } = this.parts;
    const { organizationId, organizationName, actor } = call.caller;
    const asked = checked(startRule, { ...request, subject: plainSubject(request.subject) });
    if (request.handler && request.handler !== GRAPH_HANDLER) {
      throw invalidField('handler', `A graph has only the handler "${GRAPH_HANDLER}".`);
    }
    const input = parseInput(request.inputJson || '{}', this.limits);
    const cause = asked.idempotencyKey ? causeOfKey(asked.idempotencyKey) : null;

    let refusal: unknown;
    try {
      const pipeline = await catalog.runnable(askerOf(call), asked.pipeline);
      await backlog.requireRoom(organizationId);
      const start: Start = {
        draft: {
          organizationId,
          organizationName,
          pipeline,
          input,
          cause,
          subject: subjectDocument(asked.subject ?? undefined),
          correlationId: asked.correlationId || null,
          startedBy: actor,
          trace: call.trace,
          unattended: false,
        },
      };
      await this.batcher.add(start, request.inputJson.length);
      if (start.run) return start.run;
    } catch (error) {
      if (cause === null || isUnavailable(error)) throw error;
      refusal = error;
    }
    // A repeat gets its first run, also if the pipeline is disabled or the queue is full by now.
    const first = await this.firstRun(call, asked.pipeline, cause ?? '');
    if (!first) throw refusal ?? unavailable('The first run with this key has just been removed.');
    return first;
  }

  private async firstRun(call: MemberCall, name: string, cause: string): Promise<Run | undefined> {
    const { database, catalog } = this.parts;
    const pipeline = await catalog.pipelineNamed(askerOf(call), name);
    const runs = await database.use((sql) => runsCausedBy(sql, call.caller.organizationId, cause));
    return runs.find(({ pipelineId }) => pipelineId === pipeline?.id);
  }

  private async store(change: Change, starts: Start[]): Promise<void> {
    const runs = await this.parts.admission.admit(
      change,
      starts.map(({ draft }) => draft),
    );
    for (const [index, start] of starts.entries()) start.run = runs[index];
    await registerSubjects(
      change,
      starts.flatMap(({ run, draft: { organizationId, subject } }) =>
        run && subject ? { organizationId, subject } : [],
      ),
    );
  }
}
