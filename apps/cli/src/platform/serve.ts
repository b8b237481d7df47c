import { databaseSettings, hostServices, migrate, readConfig } from '@penstock/service-kit';
import { CliError, EXIT_FAILED } from '../failures';
import type { Output } from '../output/output';
import { explained } from './explained';
import { loadServices } from './services';
import { askedToStop } from './signals';

export interface ServeOptions {
  role?: string;
}

export const serve = explained(runService);
export const migrateAll = explained(runMigrations);

async function runService(name: string, { role }: ServeOptions): Promise<void> {
  if (role && name !== 'executor') throw new CliError('Only the executor has roles.');
  const stop = askedToStop();
  const env = { ...process.env, ...(role && { PENSTOCK_EXECUTOR_ROLE: role }) };
  const host = await hostServices(await loadServices([name]), env);
  await stop;
  await host.close();
  // An exporter may still be retrying a collector that is away.
  process.exit();
}

async function runMigrations(output: Output): Promise<void> {
  const url = readConfig(process.env, databaseSettings).PENSTOCK_DATABASE_URL;
  const results = [];
  for (const { name: service, schema } of await loadServices()) {
    const ran = await migrate(url, schema).catch((error: Error) => {
      throw new CliError(`Could not migrate ${service}: ${error.message}`, EXIT_FAILED);
    });
    results.push({ service, ran });
  }
  const columns = {
    service: ({ service }: { service: string }) => service,
    migrations: ({ ran }: { ran: string[] }) => ran.join(', ') || 'up to date',
  };
  output.list(results, columns, '');
}
