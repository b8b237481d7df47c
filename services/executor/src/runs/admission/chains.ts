import { readConfig, setting, type Environment } from '@penstock/service-kit';
import type { Chain } from '../store/run';
import type { RunTransaction } from '../store/transaction';

/**
 * Stops runs that start each other, through events, children or lifecycle triggers, without end.
 */
export class ChainLimits {
  private readonly maxDepth: number;
  private readonly maxRuns: number;

  constructor(env: Environment) {
    const config = readConfig(env, {
      PENSTOCK_MAX_CHAIN_DEPTH: setting.integer(),
      PENSTOCK_MAX_CHAIN_RUNS: setting.integer(1, 100_000_000),
    });
    this.maxDepth = config.PENSTOCK_MAX_CHAIN_DEPTH;
    this.maxRuns = config.PENSTOCK_MAX_CHAIN_RUNS;
  }

  /** Counts runs into their chains. Gives, for each that is past a limit, the reason. */
  async grow(
    transaction: RunTransaction,
    runs: { chain?: Chain | undefined }[],
  ): Promise<(string | undefined)[]> {
    const sizes = await addToChains(
      transaction,
      runs.flatMap(({ chain }) => chain?.rootId ?? []),
    );
    return runs.map(({ chain }) => {
      if (!chain) return undefined;
      const size = (sizes.get(chain.rootId) ?? 0) + 1;
      sizes.set(chain.rootId, size);
      if (chain.depth > this.maxDepth) {
        return `Runs have started each other deeper than the limit of ${this.maxDepth}`;
      }
      return size > this.maxRuns
        ? `More than the limit of ${this.maxRuns} runs have followed from one run`
        : undefined;
    });
  }
}

/** Gives the size that each chain had before, its root included. */
async function addToChains(
  { sql, now }: RunTransaction,
  rootIds: string[],
): Promise<Map<string, number>> {
  if (rootIds.length === 0) return new Map();
  const rows: { id: string; size: number }[] = await sql.query(
    `with added as (select id, count(*)::int as runs from unnest($1::uuid[]) as id group by id),
     grown as (
       insert into chains select id, runs, $2 from added order by id
       on conflict (root_id) do update set runs = chains.runs + excluded.runs, grown_at = $2
       returning root_id as id, runs
     )
     select id, 1 + grown.runs - added.runs as size from grown join added using (id)`,
    [rootIds, now],
  );
  return new Map(rows.map(({ id, size }) => [id, size]));
}
