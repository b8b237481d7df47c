import {
  readConfig,
  repeat,
  setting,
  type Database,
  type Directory,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { DAY_MS, dropPartitionsBefore } from '../runs/partitions';
import { Remover } from './store';

const SWEEP_INTERVAL_MS = 5 * 60_000;
/** As long as the stream can hold an event. */
const DELETION_MARK_DAYS = 30;

export interface RetentionRules {
  now: number;
  /** By organization id. */
  runDays: Record<string, number>;
  auditDays: number;
}

/** Sweeps at start, every five minutes, and when woken. */
export function startRetention(
  context: ServiceContext,
  database: Database,
  directory: Directory,
): Loop {
  const { PENSTOCK_AUDIT_RETENTION_DAYS: auditDays } = readConfig(context.env, {
    PENSTOCK_AUDIT_RETENTION_DAYS: setting.integer(1, 3650).default(365),
  });
  const timing = { pauseMs: SWEEP_INTERVAL_MS, retryMs: 2000 };
  return repeat({ task: 'remove old history', log: context.log, ...timing }, async (closing) => {
    const { days } = await directory.ask(undefined, (registry, options) =>
      registry.listRetentions({}, options),
    );
    await sweep(database, { now: context.clock(), runDays: days, auditDays }, closing);
    return 'later';
  });
}

export async function sweep(database: Database, rules: RetentionRules, closing: AbortSignal) {
  const daysAgo = (days: number) => rules.now - days * DAY_MS;
  const remover = new Remover(database, closing);
  await remover.deletedPipelines(daysAgo(DELETION_MARK_DAYS));
  await remover.auditEntriesBefore(daysAgo(rules.auditDays));

  const organizations = Object.entries(rules.runDays);
  if (organizations.length === 0) return;
  // Dropping a day that every organization is done with is far cheaper than deleting its rows.
  const longest = organizations.reduce((most, [, days]) => Math.max(most, days), 0);
  await database.transaction((sql) => dropPartitionsBefore(sql, daysAgo(longest)));
  for (const [id, days] of organizations) await remover.runsBefore(id, daysAgo(days));
}
