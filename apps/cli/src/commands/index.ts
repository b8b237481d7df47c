import type { Command } from 'commander';
import type { Output } from '../output/output';

interface Module {
  /** What each of its commands is for, by name. */
  commands: Record<string, string>;
  load: () => Promise<(program: Command, output: Output) => void>;
}

// The commands that scripts call most, `trigger` and `run`, import from the modules of `@penstock/api`
// and not from its index, which loads every schema.

/** In the order of the help. */
const MODULES: Module[] = [
  {
    commands: {
      setup: 'install the programs that `dev` needs: Postgres and nats-server',
      dev: 'run the whole platform on this computer',
      serve: 'run one service, configured by environment variables',
      worker: 'run a worker, which executes the code pipelines in a features folder',
      credentials: "generate a new installation's keys and passwords",
      migrate: "migrate every service's tables in the database at PENSTOCK_DATABASE_URL",
    },
    load: async () => (await import('./platform')).addPlatformCommands,
  },
  {
    commands: {
      reseal:
        'encrypt stored secrets again with PENSTOCK_ENCRYPTION_KEY, and exit 1 if any are left under another key',
    },
    load: async () => (await import('./reseal')).addResealCommand,
  },
  {
    commands: {
      init: 'create a features folder with a first code pipeline, and set up its types for your editor',
      doctor: 'check a features folder before you deploy it, without changing anything',
      scenario: 'work on a scenario of a features folder',
    },
    load: async () => (await import('./features')).addFeatureCommands,
  },
  {
    commands: {
      pipeline: 'check, save and try graphs, and run any pipeline',
    },
    load: async () => (await import('./pipeline')).addPipelineCommands,
  },
  {
    commands: {
      cycle:
        'ask for a proposed change to a graph, a scenario or a role, which a person then approves or denies',
    },
    load: async () => (await import('./cycle')).addCycleCommand,
  },
  {
    commands: {
      apply:
        'change the organization to match a set of files, in one transaction, and show the diff',
    },
    load: async () => (await import('./apply')).addApplyCommand,
  },
  {
    commands: {
      export: "write the organization's configuration as files for `apply`, leaving out secrets",
    },
    load: async () => (await import('./export')).addExportCommand,
  },
  {
    commands: {
      trigger: 'ask a gate: run the graph on a trigger now, and print its verdict',
    },
    load: async () => (await import('./trigger')).addTriggerCommand,
  },
  {
    commands: {
      event: 'publish the events that start durable runs',
    },
    load: async () => (await import('./event')).addEventCommands,
  },
  {
    commands: {
      measure: 'record business numbers that become known after a run, such as what was paid',
    },
    load: async () => (await import('./measure')).addMeasureCommands,
  },
  {
    commands: {
      run: 'read, follow and control runs',
    },
    load: async () => (await import('./run')).addRunCommands,
  },
  {
    commands: {
      blob: 'read the large values that code runs have stored',
    },
    load: async () => (await import('./blob')).addBlobCommands,
  },
  {
    commands: {
      dlq: 'list, replay and discard dead letters, which are durable runs that have failed',
    },
    load: async () => (await import('./dlq')).addDlqCommands,
  },
  {
    commands: {
      request: 'list, open and answer approval requests',
    },
    load: async () => (await import('./request')).addRequestCommands,
  },
  {
    commands: {
      message: 'send messages, and read the delivery log',
    },
    load: async () => (await import('./message')).addMessageCommands,
  },
  {
    commands: {
      subject: 'read and erase subjects, such as orders, which are what events and runs are about',
    },
    load: async () => (await import('./subject')).addSubjectCommands,
  },
  {
    commands: {
      webhook: 'manage the endpoints that receive webhooks from other systems',
    },
    load: async () => (await import('./webhook')).addWebhookCommands,
  },
  {
    commands: {
      schedule: 'run pipelines at set times',
    },
    load: async () => (await import('./schedule')).addScheduleCommands,
  },
  {
    commands: {
      secret: 'manage the secrets that graphs send to other systems',
    },
    load: async () => (await import('./secret')).addSecretCommands,
  },
  {
    commands: {
      connection:
        'manage connections, which hold the base URL and authentication of another system',
    },
    load: async () => (await import('./connection')).addConnectionCommands,
  },
  {
    commands: {
      variable: 'manage variables, which graphs read as $vars.NAME',
    },
    load: async () => (await import('./variable')).addVariableCommands,
  },
  {
    commands: {
      channel:
        'manage channels: the Telegram bots and user accounts, Slack apps, mail servers and webhooks that reach people',
    },
    load: async () => (await import('./channel')).addChannelCommands,
  },
  {
    commands: {
      member: "manage the organization's people",
    },
    load: async () => (await import('./member')).addMemberCommands,
  },
  {
    commands: {
      group: 'manage groups of members',
    },
    load: async () => (await import('./group')).addGroupCommands,
  },
  {
    commands: {
      key: 'manage API keys',
    },
    load: async () => (await import('./key')).addKeyCommands,
  },
  {
    commands: {
      org: 'manage organizations',
    },
    load: async () => (await import('./org')).addOrgCommands,
  },
  {
    commands: {
      audit: 'show who changed what, newest first',
    },
    load: async () => (await import('./audit')).addAuditCommand,
  },
  {
    commands: {
      mcp: "serve Penstock's built-in tools to an MCP client, within the API key's permissions",
    },
    load: async () => (await import('./mcp')).addMcpCommand,
  },
];

/**
 * Adds every command to the program. Only those that the arguments name are loaded, since loading
 * them all would take longer than most of them do. The others are there to be listed and suggested.
 */
export async function addCommands(program: Command, output: Output, args: string[]): Promise<void> {
  const [first, second] = args.filter((each) => !each.startsWith('-'));
  const asked = (first === 'help' ? second : first) ?? '';
  for (const { commands, load } of MODULES) {
    if (Object.hasOwn(commands, asked)) (await load())(program, output);
    for (const [name, description] of Object.entries(commands)) {
      const loaded = program.commands.find((command) => command.name() === name);
      (loaded ?? program.command(name)).description(description);
    }
  }
}
