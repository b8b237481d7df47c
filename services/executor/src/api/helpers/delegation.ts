import { randomUUID } from 'node:crypto';
import {
  fields,
  isFinal,
  notFound,
  type DelegateRequest,
  type HoldSlotRequest,
  type ReadSpendRequest,
  type WaitDelegatedRequest,
} from '@penstock/api';
import { checked, parsePayload, type MemberCall } from '@penstock/service-kit';
import { oneOf, type Limits } from '@penstock/validation';
import { z } from 'zod';
import { Delegator, type DelegatorDependencies } from '../../features/delegation/delegator';
import { holdSlot } from '../../features/delegation/slots';
import { payersOf } from '../../features/delegation/spend';
import { delegationsOf } from '../../runs/children/delegations';
import { answerTexts } from '../../runs/store/answer';
import { costOf } from '../../runs/store/metadata';
import type { RunReader } from '../../runs/store/reader';
import type { Waiters } from '../../runs/store/waiters';
import { origins, redactorOfCall, requireInvocationId } from './origins';

/** This is shorter than the timeout of a worker's calls. */
const TIMEOUT_MS = 20_000;

const orderRule = z.object({
  kind: oneOf('kind', ['turn', 'tool', 'workflow', 'proposer']),
  pipeline: fields.line(100),
  idempotencyKey: fields.line(200),
  definitionHash: fields.line(64),
});

const callerRule = z.object({
  runId: z.uuid(),
  scenario: fields.line(100).nullable(),
  definitionHash: fields.line(64),
});

const slotRule = z.object({
  name: fields.line(300).min(1),
  holder: fields.line(200).min(1),
  limit: z.int().min(1),
  holdMs: z.int().min(0).max(3_600_000),
});

export type DelegationDependencies = DelegatorDependencies & {
  reader: RunReader;
  waiters: Waiters;
};

/** The helpers behind agents, tools and planned scenarios. */
export function delegationHelpers(deps: DelegationDependencies, limits: Limits) {
  const { database, reader, waiters } = deps;
  const { originOf } = origins(reader);
  const delegator = new Delegator(deps);
  return {
    async delegate(request: DelegateRequest, call: MemberCall) {
      const { run: caller, index, key } = await originOf(call, request.origin);
      requireInvocationId(caller);
      const { kind, definitionHash, ...order } = checked(orderRule, request);
      const input = parsePayload(request.inputJson || '{}', { field: 'input', limits });
      const redactor = await redactorOfCall(deps.catalog, caller, request);
      const site = {
        caller,
        step: key ? String(index) : randomUUID(),
        trace: call.trace,
        redactor,
      };
      if (kind === 'workflow') {
        return { runId: await delegator.toWorkflow(site, { ...order, input }) };
      }
      if (kind === 'proposer') {
        return { runId: await delegator.toProposer(site, { ...order, input }) };
      }
      const onBehalfOf = request.callerJson
        ? checked(callerRule, parsePayload(request.callerJson, { field: 'caller', limits }))
        : undefined;
      const turn = { handler: kind, options: input, definitionHash, onBehalfOf };
      return { runId: await delegator.toAgent(site, turn) };
    },

    async waitDelegated({ origin, runId }: WaitDelegatedRequest, call: MemberCall) {
      const { id, organizationId } = (await originOf(call, origin)).run;
      const own = await database.use((sql) => delegationsOf(sql, id));
      if (!own.some((each) => each.runId === runId)) throw notFound('delegated run', runId);
      const first = await reader.get(organizationId, runId);
      const run = await waiters.until(call, first, ({ status }) => isFinal(status), TIMEOUT_MS);
      if (!run.outcome) return {};
      return { answerJson: (await database.use((sql) => answerTexts(sql, [run])))(run) };
    },

    async holdSlot(request: HoldSlotRequest, call: MemberCall) {
      const { id, organizationId } = await reader.get(
        call.caller.organizationId,
        request.origin?.runId ?? '',
      );
      const { holder, ...slot } = checked(slotRule, request);
      // A run that has been stopped still gives its slot back.
      if (slot.holdMs > 0) await originOf(call, request.origin);
      return {
        held: await holdSlot(database, { ...slot, organizationId, holder: `${id}/${holder}` }),
      };
    },

    async readSpend({ origin }: ReadSpendRequest, call: MemberCall) {
      const { run } = await originOf(call, origin);
      const payer = (await payersOf(reader, run)).at(-1);
      return { totalUsd: costOf(payer?.metadata?.spend)?.totalUsd };
    },
  };
}
