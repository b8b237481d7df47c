import type { MessageInitShape } from '@bufbuild/protobuf';
import { unavailable, type JournalSchema } from '@penstock/api';
import { knownGood } from '@penstock/restate';
import type { RestateClient } from '@penstock/restate/client';
import {
  invocationRows,
  journalBytes,
  journalEntries,
  type EntryRow,
  type InvocationRow,
} from '@penstock/restate/tables';
import type { Database } from '@penstock/service-kit';
import { selectRuns } from '../../../runs/store/rows';

const PAGE_RUNS = 250;
const PAGE_BYTES = 8 * 1024 * 1024;
/** Restate's SQL gives a journal in hex, in one string. */
const LARGEST_JOURNAL_BYTES = 96 * 1024 * 1024;

type Journal = MessageInitShape<typeof JournalSchema>;

interface JournalsDependencies {
  database: Database;
  restate: RestateClient;
}

/** A page of the journals of an organization's live runs. Its token is the last invocation's id. */
export async function listJournals(
  deps: JournalsDependencies,
  organizationId: string,
  after: string,
) {
  const { database, restate } = deps;
  const runs = await database.use((sql) =>
    selectRuns(
      sql,
      `organization_id = $1 and target is not null and stage is not null and invocation_id > $2
       order by invocation_id limit ${PAGE_RUNS}`,
      [organizationId, after],
    ),
  );
  const ids = runs.map(({ invocationId }) => invocationId ?? '');
  // The rows are read before the entries. A journal only grows, so it still begins with the entries
  // that its row counts.
  const [rows, sizes] = await Promise.all([
    invocationRows(restate, ids),
    journalBytes(restate, ids),
  ]);

  let bytes = 0;
  const past = ids.findIndex(
    (id, index) => (bytes += sizes.get(id) ?? 0) > PAGE_BYTES && index > 0,
  );
  const page = (past === -1 ? runs : runs.slice(0, past)).flatMap((run) => {
    const row = rows.get(run.invocationId ?? '');
    // A run with no command in its journal yet can be replayed by any code.
    if (!row || row.status === 'completed' || (row.journal_size ?? 0) < 1) return [];
    const isChild = run.spec.parent !== undefined;
    return {
      runId: run.id,
      pipeline: run.spec.pipelineKey,
      isChild,
      row,
      fits: (sizes.get(row.id) ?? 0) <= LARGEST_JOURNAL_BYTES,
    };
  });
  const fitting = page.filter(({ fits }) => fits);
  const entries = await entriesOf(
    restate,
    fitting.map(({ row }) => row.id),
  );
  const isLast = past === -1 && runs.length < PAGE_RUNS;
  return {
    journals: fitting.flatMap(({ row, ...run }) => {
      const journal = journalOf(row, entries.get(row.id) ?? []);
      return journal ? { ...journal, ...run } : [];
    }),
    unread: page.flatMap(({ fits, runId, pipeline }) => (fits ? [] : { runId, pipeline })),
    nextPageToken: isLast ? '' : ids.at(past === -1 ? -1 : past - 1),
  };
}

export async function knownGoodJournal(restate: RestateClient): Promise<Journal> {
  const id = await restate.send({ service: knownGood.name, handler: 'run', body: '{}' });
  await restate.recorded(id, 'attach');
  const row = (await invocationRows(restate, [id])).get(id);
  const journal = row && journalOf(row, await journalEntries(restate, [id]));
  if (!journal) throw unavailable('Restate has kept no journal of the known-good handler.');
  return journal;
}

async function entriesOf(restate: RestateClient, ids: string[]) {
  const byId = new Map(ids.map((id): [string, EntryRow[]] => [id, []]));
  for (const entry of await journalEntries(restate, ids)) byId.get(entry.id)?.push(entry);
  return byId;
}

/**
 * Gives `undefined` if the invocation has ended since its row was read, and its journal is gone.
 */
function journalOf(row: InvocationRow, all: EntryRow[]): Journal | undefined {
  const size = row.journal_size ?? 0;
  const entries = all.filter(({ index }) => index < size).toSorted((a, b) => a.index - b.index);
  if (size === 0 || entries.length !== size) return undefined;
  return {
    invocationId: row.id,
    kind: kindOf(row),
    handler: row.handler,
    key: row.key,
    idempotencyKey: row.idempotency_key,
    protocolVersion: row.protocol_version,
    awaitingJson: row.awaiting,
    entries: entries.map(({ entry_type: type, name, raw }) => ({
      type,
      name,
      raw: Buffer.from(raw, 'hex'),
    })),
  };
}

export function kindOf({ type }: InvocationRow) {
  return type === 'virtual_object' ? 'object' : type;
}
