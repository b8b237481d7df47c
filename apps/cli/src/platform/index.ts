import { ensureInstalled, NATS, POSTGRES } from '@penstock/local-stack';
import type { Output } from '../output/output';
import { runDev } from './dev';
import { explained } from './explained';
import { runMigrations, runService } from './serve';

export const setup = explained(async (output: Output) => {
  for (const program of [POSTGRES, NATS]) ensureInstalled(program, (line) => output.lines([line]));
});
export const dev = explained(runDev);
export const serve = explained(runService);
export const migrateAll = explained(runMigrations);
