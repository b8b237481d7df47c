import { setTimeout as sleep } from 'node:timers/promises';
import { create } from '@bufbuild/protobuf';
import { durationMs } from '@bufbuild/protobuf/wkt';
import {
  fields,
  REQUEST_STATUSES,
  requestOptionsOf,
  RequestService,
  requestSpecOf,
  RequestSpecSchema,
  unavailable,
  type Request,
} from '@penstock/api';
import { REQUEST_KINDS } from '@penstock/graph';
import {
  checked,
  filtering,
  memberService,
  pageOf,
  parsePayload,
  readPage,
  type Database,
  type MemberCall,
  type ServiceContext,
} from '@penstock/service-kit';
import { oneOf } from '@penstock/validation';
import { validate as isUuid } from 'uuid';
import { z } from 'zod';
import { answererOf, channelOf, type Answering } from '../answers/answering';
import { requireOpen } from '../answers/closed';
import type { Book } from '../requests/book';
import type { Opening } from '../requests/opening';
import { getRequest, selectRequests } from '../requests/store';

const POLL_MS = 250;

const rules = {
  open: z.object({ kind: oneOf('kind', REQUEST_KINDS), idempotencyKey: fields.line(200) }),
  list: z.object({
    status: oneOf('status', REQUEST_STATUSES).optional(),
    runId: z.uuid("A run's id is a UUID.").optional(),
  }),
  cancel: z.object({ reason: fields.line(1000) }),
};

interface RequestsApiDependencies {
  database: Database;
  book: Book;
  opening: Opening;
  answering: Answering;
}

export function requestHandlers(
  { settings, draining }: ServiceContext,
  deps: RequestsApiDependencies,
) {
  const { database, book, opening, answering } = deps;

  async function read({ caller: { organizationId } }: MemberCall, id: string) {
    return (await database.use((sql) => getRequest(sql, { organizationId, id }))).request;
  }

  return memberService(RequestService, {
    async openRequest({ spec = create(RequestSpecSchema), idempotencyKey }, { caller, trace }) {
      const { kind } = checked(rules.open, { kind: spec.kind || 'approval', idempotencyKey });
      const parse = (text: string, field: string) =>
        parsePayload(text, { field, limits: settings.limits });
      const request = await opening.open({
        organizationId: caller.organizationId,
        spec: requestSpecOf(kind, requestOptionsOf(spec, parse)),
        key: idempotencyKey ? `key/${idempotencyKey}` : undefined,
        openedBy: caller.actor,
        trace,
      });
      return { request };
    },

    async getRequest({ id }, call) {
      const foresee = await answering.foresightFor(call);
      return { request: foresee(await read(call, id)) };
    },

    async listRequests(request, call) {
      const page = readPage(request, isUuid);
      const { status, runId } = checked(rules.list, {
        status: request.status || undefined,
        runId: request.runId || undefined,
      });
      const { conditions, values } = filtering([
        ['organization_id =', call.caller.organizationId],
        ['status =', status],
        ['status =', request.forCaller ? 'PENDING' : undefined],
        ['run_id =', runId],
        ['id <', page.after],
      ]);
      const rows = await database.use((sql) =>
        selectRequests(sql, `${conditions} order by id desc limit ${page.limit}`, values),
      );
      const requests = rows.map((row) => row.request);
      const { items, nextPageToken } = pageOf(requests, page.size, ({ id }) => id);
      const seen = items.map(await answering.foresightFor(call));
      const isWanted = ({ refusal }: Request) => !(request.forCaller && refusal);
      return { requests: seen.filter(isWanted), nextPageToken };
    },

    async waitRequest({ id, timeout }, call) {
      const giveUpAt = performance.now() + (timeout ? durationMs(timeout) : Infinity);
      for (;;) {
        const request = await read(call, id);
        const restMs = giveUpAt - performance.now();
        if (request.status !== 'PENDING' || restMs <= 0) return { request };
        if (draining.aborted) throw unavailable('This replica is shutting down.');
        await sleep(Math.min(POLL_MS, restMs), undefined, { signal: call.signal() });
        await call.confirm();
      }
    },

    async answerRequest({ id, reply }, call) {
      const { caller, trace } = call;
      const { organizationId } = caller;
      const attempt = {
        organizationId,
        id,
        by: answererOf(caller),
        channel: channelOf(call),
        reply,
        trace,
      };
      return { request: await answering.answer(attempt) };
    },

    cancelRequest({ id, ...rest }, { caller: { organizationId, actor }, trace }) {
      const reason = checked(rules.cancel, rest).reason || `by ${actor}`;
      return book.write(async (entry) => {
        const stored = await getRequest(entry.sql, { organizationId, id }, 'for update');
        if (stored.request.status === 'CANCELLED') return { request: stored.request };
        requireOpen(stored.request, entry.now);
        await entry.close(stored, 'CANCELLED', { reason: `cancelled: ${reason}` });
        entry.audit({ actor, trace }, 'request.cancelled', stored);
        return { request: stored.request };
      });
    },
  });
}
