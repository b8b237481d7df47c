import {
  DeadLetterService,
  fields,
  invalidField,
  notFound,
  REPLAY_POINTS,
  runMessage,
  timestampOf,
  type DeadLetterFilter,
} from '@penstock/api';
import {
  checked,
  firstIdAt,
  memberService,
  pageOf,
  readPage,
  requirePermission,
  soleStarterFor,
  type Database,
  type MemberCall,
} from '@penstock/service-kit';
import { oneOf } from '@penstock/validation';
import { validate as isUuid } from 'uuid';
import { z } from 'zod';
import type { DeadLetters } from '../features/dead-letters/dead-letters';
import {
  countDeadLetters,
  deadLettersAmong,
  searchDeadLetters,
  type DeadLetterSearch,
} from '../features/dead-letters/store';
import type { RunReader } from '../runs/store/reader';
import { toRunDocument } from '../runs/store/run';
import { askerOf, type Catalog } from '../shared/catalog/catalog';

const MOST_AT_ONCE = 500;
const LONGEST_REASON = 1000;

const filterRule = z.object({
  pipeline: fields.line(100).default(''),
  errorClass: fields.line(100).default(''),
  since: fields.timestamp.optional(),
  until: fields.timestamp.optional(),
});

const replayRule = z.object({ from: oneOf('starting point', REPLAY_POINTS).optional() });

export function replayPointOf({ from }: { from: string }) {
  return checked(replayRule, { from: from || undefined }).from;
}

/** The position that a page ended at, and the id below which all pages lie. */
function isRange(cursor: string): boolean {
  const [position = '', beforeId = ''] = cursor.split(' ');
  return /^\d{1,18}$/.test(position) && /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/.test(beforeId);
}

interface Choice {
  runIds: string[];
  filter?: DeadLetterFilter | undefined;
  pageToken: string;
}

interface DeadLettersApiDependencies {
  clock: () => number;
  database: Database;
  catalog: Catalog;
  reader: RunReader;
  deadLetters: DeadLetters;
}

export function deadLetterHandlers({
  clock,
  database,
  catalog,
  reader,
  deadLetters,
}: DeadLettersApiDependencies) {
  async function readFilter(call: MemberCall, filter: DeadLetterFilter | undefined) {
    const { pipeline: name, ...rest } = checked(filterRule, filter ?? {});
    const pipeline = name ? await catalog.getPipeline(askerOf(call), name) : undefined;
    return { ...rest, pipelineId: pipeline?.id };
  }

  async function search(
    call: MemberCall,
    filter: DeadLetterFilter | undefined,
    page: Pick<DeadLetterSearch, 'order' | 'limit' | 'afterPosition' | 'beforeId'>,
  ) {
    const wanted = { ...(await readFilter(call, filter)), ...page };
    return database.use((sql) => searchDeadLetters(sql, call.caller.organizationId, wanted));
  }

  /** Gives ids of the caller's organization, in the order of their acceptance. */
  async function choose(call: MemberCall, { runIds, filter, pageToken }: Choice) {
    if (runIds.length > 0 === (filter !== undefined)) {
      throw invalidField('runIds', 'Give either runIds or a filter.');
    }
    if (filter) {
      if (soleStarterFor(call)) requirePermission(call, 'run:read');
      // Each page ends where the first did, or replays that fail again would keep it going for
      // ever.
      const page = readPage({ pageSize: MOST_AT_ONCE, pageToken }, isRange);
      const [afterPosition, beforeId = firstIdAt(clock() + 1)] = page.after?.split(' ') ?? [];
      const found = await search(call, filter, {
        order: 'accepted',
        limit: page.limit,
        afterPosition,
        beforeId,
      });
      const { items, nextPageToken } = pageOf(
        found,
        MOST_AT_ONCE,
        ({ accepted }) => `${accepted} ${beforeId}`,
      );
      return { ids: items.map(({ id }) => id), nextPageToken };
    }
    if (runIds.length > MOST_AT_ONCE) throw invalidField('runIds', `Give at most ${MOST_AT_ONCE}.`);
    const given = runIds.map((id) => id.toLowerCase());
    const uuids = given.filter((id) => isUuid(id));
    const ids = await database.use((sql) =>
      deadLettersAmong(sql, call.caller.organizationId, uuids),
    );
    const unknown = given.find((id) => !ids.includes(id));
    if (unknown !== undefined) throw notFound('dead letter', unknown);
    if (soleStarterFor(call)) for (const id of ids) await reader.getFor(call, id);
    return { ids, nextPageToken: '' };
  }

  /** Read one at a time, since a run's outcome may be large. */
  async function summaryOf(call: MemberCall, id: string) {
    const run = toRunDocument(await reader.get(call.caller.organizationId, id));
    const reasons = run.reasons.slice(-1).map((reason) => reason.slice(0, LONGEST_REASON));
    return runMessage({ ...run, output: null, reasons, violations: [] });
  }

  return memberService(DeadLetterService, {
    async listDeadLetters(request, call) {
      const { size, limit, after: beforeId } = readPage(request, isUuid);
      const found = await search(call, request.filter, { order: 'newest', limit, beforeId });
      const { items, nextPageToken } = pageOf(found, size, ({ id }) => id);
      const runs = [];
      for (const { id } of items) runs.push(await summaryOf(call, id));
      return { runs, nextPageToken };
    },

    async countDeadLetters({ filter }, call) {
      const countedAt = clock() + 1;
      const wanted = { ...(await readFilter(call, filter)), beforeId: firstIdAt(countedAt) };
      const counts = await database.use((sql) =>
        countDeadLetters(sql, call.caller.organizationId, wanted),
      );
      const causes = [];
      for (const { pipelineId, ...cause } of counts) {
        const pipeline = await catalog.pipelineNamed(askerOf(call), pipelineId);
        if (pipeline) causes.push({ pipeline: pipeline.key, ...cause });
      }
      return { causes, countedAt: timestampOf(new Date(countedAt)) };
    },

    async replayDeadLetters(request, call) {
      const from = replayPointOf(request);
      const { ids, nextPageToken } = await choose(call, request);
      return { replays: await deadLetters.replay(call, ids, from), nextPageToken };
    },

    async discardDeadLetters(request, call) {
      const { ids, nextPageToken } = await choose(call, request);
      return { runIds: await deadLetters.discard(call, ids), nextPageToken };
    },
  });
}
