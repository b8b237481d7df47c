import {
  BUILT_IN_PIPELINES,
  failedPrecondition,
  notFound,
  type AdoptRunRequest,
} from '@penstock/api';
import type { InvocationRow } from '@penstock/restate/tables';
import { Batcher, isSealed, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { validate as isUuid } from 'uuid';
import type { Admission, Draft } from '../../runs/admission/admission';
import { inheritanceOf } from '../../runs/children/inheritance';
import { lockNames } from '../../runs/store/locks';
import type { RunReader } from '../../runs/store/reader';
import { selectRuns } from '../../runs/store/rows';
import type { Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import { readSerialized } from '../../shared/records/serialized';
import { isFromExecutor, type Provenance } from '../../shared/restate/provenance';
import { identityOf } from './handover';
import { kindOf } from './workers/journals';

const FOREIGN_CALL = 'A pipeline cannot be called from outside its organization';

interface AdoptionDependencies {
  catalog: Catalog;
  runStore: RunStore;
  reader: RunReader;
  provenance: Provenance;
  admission: Admission;
}

interface Pending {
  draft: Draft;
  run?: Run | undefined;
}

/**
 * Makes runs of the invocations that Restate's own clients start. What an invocation is, Restate is
 * asked, since a worker could otherwise claim another organization's.
 */
export class Adoption {
  private readonly writes: Batcher<Pending>;

  constructor(
    private readonly limits: Limits,
    private readonly deps: AdoptionDependencies,
  ) {
    this.writes = new Batcher((all) =>
      deps.runStore.write((transaction) => this.store(transaction, all)),
    );
  }

  async adopt(call: MemberCall, request: AdoptRunRequest) {
    const { catalog } = this.deps;
    const { row, pipeline } = await this.find(call, request.invocationId);
    const isCallable =
      !BUILT_IN_PIPELINES.includes(pipeline.key) &&
      (row.caller === undefined || (await catalog.pipelineServedAs(askerOf(call), row.caller)));
    if (!isCallable) return { refusal: FOREIGN_CALL };

    const { organizationId } = call.caller;
    const opener = isSealed(request.inputJson)
      ? await catalog.redactors.of(organizationId)
      : undefined;
    const inputJson = opener?.open(request.inputJson) ?? request.inputJson;
    const draft: Draft = {
      ...(await this.inheritance(call, request.parentId, row)),
      organizationId,
      redactor: opener,
      organizationName: call.caller.organizationName,
      pipeline,
      code: { kind: kindOf(row), handler: row.handler, key: row.key ?? null },
      input: readSerialized(inputJson, inputJson, this.limits.maxDepth),
      cause: null,
      invocationId: row.id,
      unattended: false,
    };
    const pending: Pending = { draft };
    await this.writes.add(pending, request.inputJson.length);
    const { run } = pending;
    if (!run) throw new TypeError('An invocation was neither found nor adopted');
    if (run.outcome) return { refusal: run.outcome.reasons[0] };
    return { identityJson: JSON.stringify(identityOf(run, pipeline)) };
  }

  /** Refuses an invocation that says which run it is, unless the executor has started it. */
  async verify(call: MemberCall, invocationId: string): Promise<void> {
    const { row } = await this.find(call, invocationId);
    if (!isFromExecutor(row)) throw failedPrecondition(FOREIGN_CALL);
  }

  private async find(call: MemberCall, invocationId: string) {
    const { provenance, catalog } = this.deps;
    const row = await provenance.invocation(invocationId);
    const pipeline = row && (await catalog.pipelineServedAs(askerOf(call), row.service));
    if (!row || !pipeline) throw notFound('invocation', invocationId);
    return { row, pipeline };
  }

  /** A parent that sent it long ago may have been removed since. */
  private async inheritance(call: MemberCall, parentId: string, row: InvocationRow) {
    const parent = isUuid(parentId)
      ? await this.deps.reader.find(call.caller.organizationId, parentId)
      : undefined;
    if (!parent) {
      const startedBy = isUuid(parentId) ? `run:${parentId}` : 'restate';
      return { startedBy, subject: null, correlationId: null, trace: call.trace };
    }
    const inherited = { ...inheritanceOf(parent), parent: { id: parent.id, lanes: [] } };
    if (!row.scheduled_start_at) return inherited;
    // As a schedule does, a delay starts a chain. An object that wakes itself would end otherwise.
    return {
      ...inherited,
      chain: undefined,
      surfaces: { ...inherited.surfaces, cardOf: undefined },
    };
  }

  /** An invocation's id can come again once Restate has forgotten it, so only live runs count. */
  private async store(transaction: RunTransaction, all: Pending[]): Promise<void> {
    const ids = all.map(({ draft }) => draft.invocationId ?? '');
    await lockNames(transaction.sql, ids);
    const earlier = await selectRuns(
      transaction.sql,
      'organization_id = any($1) and invocation_id = any($2) and target is not null and stage is not null',
      [all.map(({ draft }) => draft.organizationId), ids],
    );
    const runs = new Map(earlier.map((run) => [run.invocationId, run]));
    const drafts = new Map(all.map(({ draft }) => [draft.invocationId ?? '', draft]));
    const fresh = [...drafts].filter(([id]) => !runs.has(id));
    const admitted = await this.deps.admission.admit(
      transaction,
      fresh.map(([, draft]) => draft),
    );
    for (const [index, run] of admitted.entries()) if (run) runs.set(fresh[index]?.[0] ?? '', run);
    for (const pending of all) pending.run = runs.get(pending.draft.invocationId ?? '');
  }
}
