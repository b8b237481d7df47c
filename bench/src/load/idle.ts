import { setTimeout as sleep } from 'node:timers/promises';
import type { Study } from '../cases';
import { processorMs } from '../usage';

/** By then the loops have slowed down, and V8 has tidied up after the start. */
const SETTLING_MS = 30_000;
const SECONDS = 30;

/** What a stack costs that has nothing to do. */
export const idleStudy: Study = async ({ stack }) => {
  const transactions = async () => {
    const [row] = await stack.sql<{ count: string }>(
      'select sum(xact_commit + xact_rollback) as count from pg_stat_database',
    );
    return Number(row?.count);
  };
  await sleep(SETTLING_MS);
  const [transactionsBefore, before] = [await transactions(), processorMs(stack)];
  await sleep(1000 * SECONDS);
  const { bench: _, ...after } = processorMs(stack);
  const shares = Object.entries(after).map(
    ([name, ms]) => [name, (ms - (before[name] ?? 0)) / (10 * SECONDS)] as const,
  );
  const total = shares.reduce((sum, [, share]) => sum + share, 0);
  const perSecond = ((await transactions()) - transactionsBefore) / SECONDS;
  return [
    ...shares.map(([name, share]) => ({ idle: name, '% of a core': Number(share.toFixed(2)) })),
    {
      idle: 'All',
      '% of a core': Number(total.toFixed(1)),
      'transactions a second': Number(perSecond.toFixed(1)),
    },
  ];
};
