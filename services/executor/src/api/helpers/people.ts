import { randomUUID } from 'node:crypto';
import {
  isoOf,
  type AskPeopleRequest,
  type CheckTelegramRequest,
  type NotifyRequest,
} from '@penstock/api';
import { REQUEST_KINDS } from '@penstock/graph';
import { checked, parsePayload, type MemberCall } from '@penstock/service-kit';
import { oneOf, type Limits } from '@penstock/validation';
import { z } from 'zod';
import type { People } from '../../features/people/people';
import { withStarter } from '../../features/proposals/starter';
import type { RunReader } from '../../runs/store/reader';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import { origins, redactorOfCall, requireInvocationId } from './origins';

const askRule = z.object({ kind: oneOf('kind', REQUEST_KINDS) });

interface PeopleHelperDependencies {
  catalog: Catalog;
  reader: RunReader;
  people: People;
}

/** The helpers that reach people. From inside an author's own step, each call is a new one. */
export function peopleHelpers(
  { catalog, reader, people }: PeopleHelperDependencies,
  limits: Limits,
) {
  const { originOf } = origins(reader);
  const optionsIn = (text: string) => parsePayload(text || '{}', { field: 'options', limits });
  return {
    async askPeople(request: AskPeopleRequest, call: MemberCall) {
      const { run, index, key } = await originOf(call, request.origin);
      const invocationId = requireInvocationId(run);
      const pipeline = await catalog.pipelineNamed(askerOf(call), run.pipelineId);
      const { id, expiresAt } = await people.ask({
        run,
        invocationId,
        step: key ? String(index) : randomUUID(),
        kind: checked(askRule, request).kind,
        options: await withStarter(reader, run, optionsIn(request.optionsJson)),
        isDetached: request.detached,
        redactor: await redactorOfCall(catalog, run, request),
        defaultExpiryHours: pipeline?.code?.approvalExpiresInHours,
        trace: call.trace,
      });
      return { id, expiresAt: isoOf(expiresAt) ?? '' };
    },

    async notify(request: NotifyRequest, call: MemberCall) {
      const { run, key = randomUUID() } = await originOf(call, request.origin);
      const redactor = await redactorOfCall(catalog, run, request);
      const origin = { organizationId: run.organizationId, run, key, trace: call.trace, redactor };
      return { id: await people.notify(origin, optionsIn(request.optionsJson)) };
    },

    async checkTelegram({ origin, account }: CheckTelegramRequest, call: MemberCall) {
      const { run } = await originOf(call, origin);
      const status = await people.telegramStatus(run.organizationId, account, call.trace);
      return { statusJson: JSON.stringify(status) };
    },
  };
}
