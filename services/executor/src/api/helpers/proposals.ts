import {
  backtestDocument,
  CYCLE_PIPELINE,
  failedPrecondition,
  fields,
  PROPOSAL_PERMISSION,
  specOf,
  type AdoptProposedGraphRequest,
  type BeginCycleRequest,
  type EntityStanding,
  type IngestService,
  type StepOrigin,
  type TryProposedGraphRequest,
} from '@penstock/api';
import { APPROVE } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import {
  checked,
  parsePayload,
  type Directory,
  type MemberCall,
  type Peer,
} from '@penstock/service-kit';
import { type Limits } from '@penstock/validation';
import { z } from 'zod';
import type { Backtests } from '../../features/backtests/backtests';
import type { People } from '../../features/people/people';
import { requireShown } from '../../features/proposals/approved-change';
import { findEntity } from '../../features/proposals/entities';
import { recentRuns } from '../../features/proposals/figures';
import { personWhoStarted } from '../../features/proposals/starter';
import { proposerNamed } from '../../runs/children/child-specs';
import { lockNames } from '../../runs/store/locks';
import type { RunMetadata } from '../../runs/store/metadata';
import type { RunReader } from '../../runs/store/reader';
import { selectRuns } from '../../runs/store/rows';
import type { Run } from '../../runs/store/run';
import type { RunStore } from '../../runs/store/run-store';
import type { RunTransaction } from '../../runs/store/transaction';
import type { Catalog } from '../../shared/catalog/catalog';
import { origins } from './origins';

const BACKTEST_RUNS = 1000;
const SHOWN_EXAMPLES = 10;

const entityRule = z.object({ entity: fields.line(120).min(1) });

export interface ProposalDependencies {
  directory: Directory;
  catalog: Catalog;
  runStore: RunStore;
  reader: RunReader;
  people: People;
  backtests: Backtests;
  history: Peer<typeof IngestService>;
}

/**
 * The helpers of a cycle, which proposes a change to a pipeline. A worker's key could do none of
 * this by itself.
 */
export function cycleHelpers(
  { directory, catalog, runStore, reader, people, backtests, history }: ProposalDependencies,
  limits: Limits,
) {
  const { originOf } = origins(reader);

  async function cycleAt(call: MemberCall, origin: StepOrigin | undefined): Promise<Run> {
    const { run } = await originOf(call, origin);
    if (run.spec.pipelineKey === CYCLE_PIPELINE) return run;
    throw failedPrecondition('This is not a cycle.');
  }

  return {
    async beginCycle(request: BeginCycleRequest, call: MemberCall) {
      const run = await cycleAt(call, request.origin);
      const { organizationId } = run;
      const { entity } = checked(entityRule, request);
      const { pipelineId, role, ...found } = await findEntity(directory, call, entity);
      const { pipeline: named } = found.loop.proposer ?? {};
      const proposer = named ? await proposerNamed(catalog, organizationId, named) : undefined;
      const cycleOf = { pipelineId, version: found.version, role };
      if (!(await runStore.write((transaction) => claim(transaction, run, cycleOf)))) return {};

      const standing: EntityStanding = {
        ...found,
        proposerFile: proposer?.code.file,
        ...(await recentRuns(history, { organizationId, pipelineId, role }, call.trace)),
      };
      return { standingJson: JSON.stringify(standing) };
    },

    async tryProposedGraph({ origin, definitionJson }: TryProposedGraphRequest, call: MemberCall) {
      const { pipelineId: pipeline } = subjectOf(await cycleAt(call, origin));
      const request = {
        pipeline,
        definitionJson,
        variables: {},
        since: undefined,
        limit: BACKTEST_RUNS,
      };
      const { examples, ...counts } = backtestDocument(await backtests.result(call, request));
      // Whoever may read requests sees these, so they hold no value of a payload.
      const shown = examples
        .slice(0, SHOWN_EXAMPLES)
        .map(({ outputDifferences: _, ...rest }) => rest);
      return { backtestJson: JSON.stringify({ ...counts, examples: shown }) };
    },

    async adoptProposedGraph(proposal: AdoptProposedGraphRequest, call: MemberCall) {
      const run = await cycleAt(call, proposal.origin);
      const { id: runId, organizationId } = run;
      const { pipelineId, version: baseVersion } = subjectOf(run);
      const { request, page } = await people.hitl(call.trace, (desk, options) =>
        desk.describeRequest({ organizationId, id: proposal.requestId, withPage: true }, options),
      );
      const isOwn = request?.runId === runId && request.spec?.permission === PROPOSAL_PERMISSION;
      if (!isOwn || request.answer?.actionId !== APPROVE) {
        throw failedPrecondition('Nobody has approved it.');
      }
      const base = { organizationId, pipeline: pipelineId, version: baseVersion };
      const { pipeline } = await directory.ask(call.trace, (registry, options) =>
        registry.resolvePipeline({ ...base, withDefinition: true }, options),
      );
      if (!pipeline || pipeline.code) throw failedPrecondition('The round is not about a graph.');
      requireShown(
        { message: specOf(request).message, page },
        parseJson(pipeline.definitionJson),
        parsePayload(proposal.definitionJson, { field: 'definition', limits }),
      );

      const approved = {
        organizationId,
        pipelineId,
        baseVersion,
        runId,
        actor: request.votes.at(-1)?.by,
        starter: await personWhoStarted(reader, run),
      };
      const { version } = await directory.ask(call.trace, (registry, options) =>
        registry.saveApprovedGraph(
          { ...approved, definitionJson: proposal.definitionJson },
          options,
        ),
      );
      return { version };
    },
  };
}

function subjectOf({ metadata }: Run) {
  if (!metadata?.cycleOf) throw failedPrecondition('The cycle has not begun.');
  return metadata.cycleOf;
}

/** An entity has one round at a time, or proposals would pile up before whoever is slow to answer. */
async function claim(
  transaction: RunTransaction,
  { id, pipelineId }: Run,
  cycleOf: NonNullable<RunMetadata['cycleOf']>,
) {
  const { sql } = transaction;
  await lockNames(sql, [`cycle/${cycleOf.pipelineId}`]);
  const others = await selectRuns(sql, 'pipeline_id = $1 and id <> $2 and stage is not null', [
    pipelineId,
    id,
  ]);
  const isSame = ({ metadata }: Run) =>
    metadata?.cycleOf?.pipelineId === cycleOf.pipelineId && metadata.cycleOf.role === cycleOf.role;
  if (others.some(isSame)) return false;
  const [own] = await transaction.lockLive([id]);
  if (own) transaction.annotate(own, { cycleOf });
  return true;
}
