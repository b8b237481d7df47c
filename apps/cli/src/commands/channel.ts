import {
  ChannelService,
  isoOf,
  MessageService,
  readAll,
  surfaceDocument,
  surfaceLabel,
  type Channel,
} from '@penstock/api';
import { Option, type Command } from 'commander';
import { readSecret } from '../input/files';
import { surface, wholeNumber } from '../input/options';
import type { Output } from '../output/output';
import { plain } from '../output/text';
import { client } from '../server';
import { signInAccount, type SignInOptions } from './channel-sign-in';

interface SetOptions {
  kind: string;
  url?: string;
  from?: string;
  receive?: string;
  secretFile?: string;
  signingSecretFile?: string;
  tokenUrl?: string;
  clientId?: string;
  scope?: string;
  refreshTokenFile?: string;
}

export function addChannelCommands(program: Command, output: Output): void {
  const channel = program.command('channel');

  channel
    .command('set <name>')
    .description('create or replace a channel, after trying its credentials')
    .addOption(
      new Option(
        '--kind <kind>',
        'the kind of channel; a telegram-account is set by `channel sign-in`',
      )
        .choices(['telegram', 'telegram-account', 'slack', 'email', 'webhook'])
        .makeOptionMandatory(),
    )
    .option(
      '--secret-file <file>',
      "a file with the bot's token, the password, the client secret or the webhook's secret, or - for standard input",
    )
    .option('--signing-secret-file <file>', "for Slack: a file with the app's signing secret")
    .option(
      '--url <url>',
      "the URL of a webhook, of a mail server (smtp://user@host:587), or of your own server for a chat's API",
    )
    .option('--from <address>', "for mail: the sender's address")
    .option('--token-url <url>', 'for mail with OAuth2: the URL that issues tokens')
    .option('--client-id <id>', "for mail with OAuth2: the client's id")
    .option('--scope <scope>', 'for mail with OAuth2: the scope to ask for')
    .option(
      '--refresh-token-file <file>',
      "for mail with OAuth2: a file with a user's refresh token",
    )
    .addOption(
      new Option('--receive <how>', 'for Telegram: how updates are received').choices([
        'webhook',
        'polling',
      ]),
    )
    .action(async (name: string, options: SetOptions) => {
      const {
        secretFile,
        signingSecretFile,
        refreshTokenFile,
        tokenUrl,
        clientId,
        scope,
        ...rest
      } = options;
      const oauth =
        (tokenUrl ?? clientId ?? scope) === undefined ? undefined : { tokenUrl, clientId, scope };
      const stored = await client(ChannelService).setChannel({
        channel: { name, ...rest, oauth },
        refreshToken: refreshTokenFile && (await readSecret(refreshTokenFile)),
        secret: secretFile && (await readSecret(secretFile)),
        signingSecret: signingSecretFile && (await readSecret(signingSecretFile)),
      });
      if (!stored.channel) return;
      const { secret } = stored;
      const document = toChannelDocument(stored.channel);
      output.result({ ...document, ...(secret && { secret }) }, () => [
        plain(`Set ${name}.`),
        ...(rest.kind === 'slack'
          ? [`Give the app this request URL: ${document.callbackUrl}`]
          : []),
        ...(secret ? [`Its secret is shown only this once: ${secret}`] : []),
      ]);
    });

  channel
    .command('sign-in <name>')
    .description(
      'create or replace a telegram-account channel, by signing a Telegram user account in; it asks for the login code',
    )
    .requiredOption('--phone <number>', "the account's phone number, such as +15551234567")
    .requiredOption(
      '--api-id <id>',
      "your application's api_id, from my.telegram.org",
      wholeNumber(1),
    )
    .option(
      '--api-hash-file <file>',
      "a file with the application's api_hash; without it, the command asks",
    )
    .option(
      '--password-file <file>',
      "a file with the account's two-step password; without it, the command asks if there is one",
    )
    .option(
      '--url <url>',
      'the Telegram server to call first, as tcp://host:port, if it is not the usual one',
    )
    .action(async (name: string, options: SignInOptions) => {
      const stored = await signInAccount(name, options);
      if (!stored) return;
      const who = stored.username ? `@${stored.username}` : `the user ${stored.botId}`;
      output.done(toChannelDocument(stored), `Set ${name}, which sends as ${who}.`);
    });

  channel
    .command('limit [name]')
    .description('show whether Telegram is limiting a user account or a bot')
    .action(async (account: string | undefined) => {
      const { status } = await client(MessageService).getTelegramStatus({ account });
      if (status?.status !== 'limited') return output.done({ status: 'ok' }, 'It is not limited.');
      const { reason } = status;
      const [since, until, lastCheck, nextCheckAt] = [
        status.since,
        status.until,
        status.lastCheck,
        status.nextCheckAt,
      ].map(isoOf);
      output.done(
        { status: 'limited', reason, since, until, lastCheck, nextCheckAt },
        `It has been limited since ${since} (${reason})${until ? `, until ${until}` : ''}. The next check is at ${nextCheckAt}.`,
      );
    });

  channel
    .command('list')
    .description('list channels, without their credentials')
    .action(async () => {
      const channels = await readAll(client(ChannelService).listChannels, (page) => page.channels);
      output.list(
        channels.map(toChannelDocument),
        {
          name: ({ name }) => name,
          kind: ({ kind }) => kind,
          sends: ({ url, botId }) => url ?? botId,
          receives: ({ callbackUrl, receive }) => callbackUrl ?? receive,
        },
        'There are no channels.',
      );
    });

  channel
    .command('delete <name>')
    .description('delete a channel')
    .action(async (name: string) => {
      await client(ChannelService).deleteChannel({ name });
      output.done({ deleted: name }, `Deleted ${name}.`);
    });

  channel
    .command('status')
    .description(
      'show or set the status surface, which gets alerts and the messages that name no destination',
    )
    .argument(
      '[surface]',
      'the chat, mailbox or webhook, such as slack:#ops, or none',
      (text) => text !== 'none' && surface(text),
    )
    .addOption(
      new Option('--level <level>', 'which alerts it gets').choices(['all', 'failures', 'none']),
    )
    .action(
      async (
        given: ReturnType<typeof surface> | false | undefined,
        { level }: { level?: string },
      ) => {
        const channels = client(ChannelService);
        let { status } = await channels.getStatusSurface({});
        if (given !== undefined || level) {
          const wanted = given === undefined ? status?.surface : given || undefined;
          const change = { surface: wanted, level: level ?? status?.level, etag: status?.etag };
          ({ status } = await channels.setStatusSurface({ status: change }));
        }
        const current = status?.surface && surfaceDocument(status.surface);
        const sentence = current
          ? `The status surface is ${surfaceLabel(current)}, at the level ${status?.level}.`
          : 'There is no status surface.';
        output.done({ surface: current ?? null, level: status?.level }, sentence);
      },
    );
}

function toChannelDocument({
  name,
  kind,
  url,
  from,
  receive,
  oauth,
  botId,
  username,
  callbackUrl,
  updatedAt,
}: Channel) {
  return {
    name,
    kind,
    url: url || null,
    from: from || null,
    receive: receive || null,
    oauth: oauth
      ? { tokenUrl: oauth.tokenUrl, clientId: oauth.clientId, scope: oauth.scope }
      : null,
    botId: botId || null,
    username: username || null,
    callbackUrl: callbackUrl || null,
    updatedAt: isoOf(updatedAt),
  };
}
