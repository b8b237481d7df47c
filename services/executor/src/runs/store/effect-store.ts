import { parseOwnJson, printJson } from '@penstock/json';
import { Batcher, givenRows, type Database, type Redactor } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';

const STATEMENT_BYTES = 8 * 1024 * 1024;

/** What the log of a step says if a replay has not done it again. */
export const REUSED = 'An earlier run did this, and its result is used again';

type Results = Iterable<[key: string, result: unknown]>;

interface Lookup {
  lineage: string;
  key: string;
  result?: string | undefined;
}

/** Results that a journal cannot give to the run that needs them. */
export class EffectStore {
  private readonly underWay = new Map<string, Promise<unknown>>();
  /** Each effect of a replay looks for its result, and most find none. */
  private readonly lookups = new Batcher<Lookup>((lookups) => this.lookUp(lookups));

  constructor(private readonly database: Database) {}

  /** A result that has been kept with a redactor is sealed, and needs one to be recalled. */
  async recall<T>(lineage: string, key: string, redactor?: Redactor): Promise<T | undefined> {
    const lookup: Lookup = { lineage, key };
    await this.lookups.add(lookup);
    const { result } = lookup;
    return result === undefined ? undefined : parseOwnJson<T>(redactor?.open(result) ?? result);
  }

  keep(lineage: string, results: Results, redactor?: Redactor): Promise<void> {
    return this.database.use((sql) => keepEffects(sql, lineage, results, redactor));
  }

  /**
   * Does work whose result may come too late for the journal: pausing a run, or losing Restate,
   * cuts its invocation off at once. The result is then kept, for the invocation that repeats the
   * entry.
   */
  async salvaging<T>(attempt: CutOffAttempt, work: () => Promise<T>): Promise<T> {
    const { lineage, key, isRepeat, cutOff, redactor } = attempt;
    if (isRepeat) {
      await this.underWay.get(key)?.catch(() => {});
      const kept = await this.recall<T>(lineage, key, redactor);
      if (kept !== undefined) return kept;
    }
    const working = work().then(async (result) => {
      if (cutOff.aborted) await this.keep(lineage, [[key, result]], redactor);
      return result;
    });
    this.underWay.set(key, working);
    return working.finally(() => this.underWay.delete(key));
  }

  /** Waits for the work under way, so that a shutdown cuts no request off. */
  async close(): Promise<void> {
    await Promise.allSettled(this.underWay.values());
  }

  private async lookUp(lookups: Lookup[]): Promise<void> {
    const { source, values } = givenRows(lookups, {
      lineage: ['uuid', ({ lineage }) => lineage],
      key: ['uuid', ({ key }) => key],
      place: ['int', (_, index) => index],
    });
    const text = `select place, result from ${source} join effects using (lineage, key)`;
    const rows = await this.database.execute<{ place: number; result: string }>({ text, values });
    for (const { place, result } of rows) Object.assign(lookups[place] ?? {}, { result });
  }
}

/** Stores results under their keys, in place of any that are there. */
export async function keepEffects(
  sql: EntityManager,
  lineage: string,
  results: Results,
  redactor?: Redactor,
) {
  let rows: { key: string; text: string }[] = [];
  let bytes = 0;
  for (const [key, result] of results) {
    const text = redactor?.sealJson(result) ?? printJson(result);
    rows.push({ key, text });
    bytes += text.length;
    if (bytes < STATEMENT_BYTES) continue;
    await insert(sql, lineage, rows);
    [rows, bytes] = [[], 0];
  }
  if (rows.length > 0) await insert(sql, lineage, rows);
}

async function insert(sql: EntityManager, lineage: string, rows: { key: string; text: string }[]) {
  const { names, source, values } = givenRows(rows, {
    lineage: ['uuid', () => lineage],
    key: ['uuid', ({ key }) => key],
    result: ['text', ({ text }) => text],
  });
  await sql.query(
    `insert into effects (${names}) select * from ${source} order by key
     on conflict (lineage, key) do update set result = excluded.result, kept_at = now()`,
    values,
  );
}

interface CutOffAttempt {
  lineage: string;
  key: string;
  isRepeat: boolean;
  cutOff: AbortSignal;
  redactor: Redactor | undefined;
}
