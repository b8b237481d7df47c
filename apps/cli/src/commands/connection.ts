import { toJson, type MessageInitShape } from '@bufbuild/protobuf';
import { Code } from '@connectrpc/connect';
import {
  ConnectionSchema,
  ConnectionService,
  readAll,
  type Connection,
  type ConnectionAuthSchema,
} from '@penstock/api';
import { Option, type Command } from 'commander';
import { CliError } from '../failures';
import { readBytes } from '../input/files';
import { list, wholeNumber } from '../input/options';
import { table, type Output } from '../output/output';
import { client, tolerate } from '../server';

interface SetOptions {
  baseUrl: string;
  auth?: 'basic' | 'bearer' | 'header' | 'oauth2' | 'github-app';
  secret?: string;
  username?: string;
  header?: string;
  tokenUrl?: string;
  clientId?: string;
  scope?: string[];
  audience?: string;
  credentialsInBody?: boolean;
  appId?: string;
  installationId?: string;
  descriptorSet?: string;
  rate?: string;
  maxConcurrent?: number;
}

export function addConnectionCommands(program: Command, output: Output): void {
  const connection = program.command('connection');

  connection
    .command('set <name>')
    .description('create or replace a connection')
    .requiredOption('--base-url <url>', 'the URL under which its HTTP requests and gRPC calls go')
    .addOption(
      new Option('--auth <scheme>', 'how it authenticates').choices([
        'basic',
        'bearer',
        'header',
        'oauth2',
        'github-app',
      ]),
    )
    .option(
      '--secret <name>',
      'the secret with the password, token, header value, client secret or private key',
    )
    .option('--username <name>', 'for basic: the user name')
    .option('--header <name>', "for header: the header's name")
    .option('--token-url <url>', 'for oauth2: the URL that issues tokens')
    .option('--client-id <id>', "for oauth2: the client's id")
    .option('--scope <scope>', 'for oauth2: a scope to ask for (repeatable)', list)
    .option('--audience <audience>', 'for oauth2: the audience to ask for')
    .option(
      '--credentials-in-body',
      "for oauth2: send the client's id and secret in the body, and not in a header",
    )
    .option('--app-id <id>', "for github-app: the app's id")
    .option('--installation-id <id>', "for github-app: the id of the app's installation")
    .option('--rate <rate>', 'the most requests to send, such as 5/s or 100/m')
    .option(
      '--max-concurrent <count>',
      'the most requests to have under way at once',
      wholeNumber(1),
    )
    .option('--descriptor-set <file>', 'a descriptor set, for a gRPC server that has no reflection')
    .action(async (name: string, options: SetOptions) => {
      const descriptorSet =
        options.descriptorSet === undefined ? undefined : await readBytes(options.descriptorSet);
      const saved = await save({
        name,
        baseUrl: options.baseUrl,
        auth: authOf(options),
        descriptorSet,
        rate: options.rate,
        maxConcurrent: options.maxConcurrent,
      });
      output.done(saved.connection && toJson(ConnectionSchema, saved.connection), `Set ${name}.`);
    });

  connection
    .command('list')
    .description('list connections')
    .action(async () => {
      const all = await readAll(
        client(ConnectionService).listConnections,
        (page) => page.connections,
      );
      output.result(
        all.map((each) => toJson(ConnectionSchema, each)),
        () => (all.length === 0 ? ['There are no connections.'] : table(all, COLUMNS)),
      );
    });

  connection
    .command('delete <name>')
    .description('delete a connection')
    .action(async (name: string) => {
      await client(ConnectionService).deleteConnection({ name });
      output.done({ deleted: name }, `Deleted ${name}.`);
    });
}

const COLUMNS = {
  name: ({ name }: Connection) => name,
  'base url': ({ baseUrl }: Connection) => baseUrl,
  auth: ({ auth }: Connection) => auth?.scheme.case,
  secret: ({ auth }: Connection) => auth?.secret,
  limits: ({ rate, maxConcurrent }: Connection) =>
    [rate, maxConcurrent && `${maxConcurrent} at once`].filter(Boolean).join(', ') || undefined,
};

function authOf(options: SetOptions): MessageInitShape<typeof ConnectionAuthSchema> | undefined {
  const { auth, secret, username, header, tokenUrl, clientId, scope, audience, credentialsInBody } =
    options;
  if (auth === undefined && secret === undefined) return undefined;
  if (auth === undefined || secret === undefined) {
    throw new CliError('Give --auth and --secret together.');
  }
  const schemes = {
    basic: { case: 'basic', value: { username } },
    bearer: { case: 'bearer', value: {} },
    header: { case: 'header', value: { name: header } },
    oauth2: {
      case: 'oauth2',
      value: { tokenUrl, clientId, scopes: scope, audience, credentialsInBody },
    },
    'github-app': {
      case: 'githubApp',
      value: { appId: options.appId, installationId: options.installationId },
    },
  } as const;
  return { secret, scheme: schemes[auth] };
}

async function save(connection: MessageInitShape<typeof ConnectionSchema>) {
  const connections = client(ConnectionService);
  const updateMask = { paths: ['base_url', 'auth', 'descriptor_set', 'rate', 'max_concurrent'] };
  const updating = connections.updateConnection({ connection, updateMask });
  const updated = await updating.catch(tolerate(Code.NotFound));
  return updated ?? connections.createConnection({ connection });
}
