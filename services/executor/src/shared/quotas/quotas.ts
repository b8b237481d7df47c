import type { SubjectDocument } from '@penstock/api';
import type { QuotaTake } from '@penstock/graph';
import { parseNumber, type JsonObject } from '@penstock/json';
import {
  derivedId,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
  type Statement,
} from '@penstock/service-kit';

/** The run that takes from a quota. */
export interface Taker {
  organizationId: string;
  runId: string;
  subject: SubjectDocument | null | undefined;
}

/** Gives back all that some runs have taken. */
export function givingBack(runIds: string[]): Statement {
  return { text: 'select give_back_quotas($1)', values: [runIds] };
}

/** The counts behind `quota` nodes. They are in Postgres, so every replica sees the same. */
export class Quotas {
  /** Runs that have failed, and whose takes Postgres was not there to undo. */
  private readonly owed = new Set<string>();
  private readonly loop: Loop;

  constructor(
    { log }: Pick<ServiceContext, 'log'>,
    private readonly database: Database,
  ) {
    this.loop = repeat(
      { task: 'give back quotas', log, pauseMs: 60_000, retryMs: 1000 },
      async () => {
        const runIds = [...this.owed];
        if (runIds.length > 0) await database.execute(givingBack(runIds));
        for (const id of runIds) this.owed.delete(id);
        return 'later';
      },
    );
  }

  /** A repeat of the same take changes nothing. It is UNAVAILABLE while Postgres is away. */
  async take({ organizationId, runId, subject }: Taker, take: QuotaTake): Promise<JsonObject> {
    const { name, key, windowMs, max, amount, ordinal } = take;
    const count = derivedId(organizationId, JSON.stringify([name, key, windowMs]));
    // A run that takes several times, as in a loop, holds each take apart. So does its retry.
    const holder = derivedId(
      count,
      JSON.stringify([subject ? [subject.type, subject.id] : runId, ordinal]),
    );
    const [row] = await this.database.execute<{ allowed: boolean; used: string }>({
      text: 'select allowed, trim_scale(used_by_others)::text as used from take_quota($1, $2, $3, $4, $5, $6, $7)',
      values: [
        count,
        organizationId,
        holder,
        runId,
        String(amount),
        String(max),
        `${windowMs / 1000} seconds`,
      ],
    });
    return { allowed: row?.allowed ?? false, used: parseNumber(row?.used ?? '0') };
  }

  /** For a run that has no row to end. If Postgres is away, this replica does it when that is back. */
  async giveBack(runId: string): Promise<void> {
    await this.database.execute(givingBack([runId])).catch(() => {
      this.owed.add(runId);
      this.loop.wake();
    });
  }

  close(): Promise<void> {
    return this.loop.close();
  }
}
