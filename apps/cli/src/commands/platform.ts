import { Argument, Option, type Command } from 'commander';
import { wholeNumber } from '../input/options';
import type { Output } from '../output/output';
import type { CredentialsOptions } from '../platform/credentials';
import type { DevOptions } from '../platform/dev';
import type { ServeOptions } from '../platform/serve';
import { SERVICE_NAMES } from '../platform/services';
import type { WorkerCommand } from '../platform/worker';
import { FEATURES } from './features';

/** Each loads only what it runs, so that a service holds no worker and other commands start quickly. */
export function addPlatformCommands(program: Command, output: Output): void {
  program.command('setup').action(async () => (await import('../platform/setup')).setup(output));

  program
    .command('dev')
    .option('--port <number>', 'the one port that serves everything', wholeNumber(0, 65_535), 7400)
    .option('--data <folder>', 'the folder that holds all its data', '.penstock')
    .option(...FEATURES)
    .option('--empty', 'start without the example pipeline')
    .option('--split', 'run each service in a process of its own, as in a cluster')
    .action(async (options: DevOptions) => (await import('../platform/dev')).dev(options, output));

  program
    .command('serve')
    .addArgument(new Argument('<service>', 'the service to run').choices(SERVICE_NAMES))
    .addOption(
      new Option('--role <role>', "the executor's role").choices(['gate', 'runner', 'both']),
    )
    .action(async (name: string, options: ServeOptions) =>
      (await import('../platform/serve')).serve(name, options),
    );

  program
    .command('worker')
    .option(...FEATURES)
    .addOption(new Option('--local').hideHelp())
    .action(async (options: WorkerCommand) => (await import('../platform/worker')).worker(options));

  program
    .command('credentials')
    .addOption(
      new Option(
        '--format <format>',
        'whether to print a Kubernetes Secret, or an .env file for Compose',
      )
        .choices(['secret', 'env'])
        .default('secret'),
    )
    .option('--database-url <url>', 'the URL of your own Postgres, in place of the bundled one')
    .action(async (options: CredentialsOptions) =>
      (await import('../platform/credentials')).printCredentials(options, output),
    );

  program
    .command('migrate')
    .action(async () => (await import('../platform/serve')).migrateAll(output));
}
