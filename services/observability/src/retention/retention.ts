import {
  readConfig,
  repeatSweep,
  setting,
  type Database,
  type Directory,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import { DAY_MS, startOfDay } from '../runs/partitions';
import { dropDaysBefore } from './days';
import { Remover } from './store';

/** As long as the stream can hold an event. */
const DELETION_MARK_DAYS = 30;

export interface RetentionRules {
  now: number;
  /** By organization id. */
  runDays: Record<string, number>;
  auditDays: number;
}

export function startRetention(
  context: ServiceContext,
  database: Database,
  directory: Directory,
): Loop {
  const { PENSTOCK_AUDIT_RETENTION_DAYS: auditDays } = readConfig(context.env, {
    PENSTOCK_AUDIT_RETENTION_DAYS: setting.integer(1, 3650),
  });
  return repeatSweep(
    { task: 'remove old history', log: context.log },
    directory,
    async (days, closing) => {
      await sweep(database, { now: context.clock(), runDays: days, auditDays }, closing);
    },
  );
}

export async function sweep(database: Database, rules: RetentionRules, closing: AbortSignal) {
  const daysAgo = (days: number) => rules.now - days * DAY_MS;
  const remover = new Remover(database, closing);
  await remover.deletedPipelines(daysAgo(DELETION_MARK_DAYS));
  await remover.erasureMarksBefore(daysAgo(DELETION_MARK_DAYS));
  await remover.replacedShadows();
  await remover.auditEntriesBefore(daysAgo(rules.auditDays));

  const organizations = Object.entries(rules.runDays);
  if (organizations.length === 0) return;
  // Dropping a day that every organization is done with is far cheaper than deleting its rows.
  const longest = organizations.reduce((most, [, days]) => Math.max(most, days), 0);
  await dropDaysBefore(database, daysAgo(longest), closing);
  for (const [id, days] of organizations) {
    const cutoff = daysAgo(days);
    // With the longest retention, runs whose day is not over yet wait to be dropped with it.
    await remover.runsBefore(id, cutoff, days === longest ? startOfDay(cutoff) : cutoff);
  }
}
