import { durationFromMs } from '@bufbuild/protobuf/wkt';
import {
  readAll,
  WEBHOOK_SCHEMES,
  webhookDocument,
  WebhookService,
  type Webhook,
  type WebhookDocument,
} from '@penstock/api';
import { Option, type Command } from 'commander';
import { CliError } from '../failures';
import { readSecret } from '../input/files';
import { duration, repeated } from '../input/options';
import type { Output } from '../output/output';
import { plain } from '../output/text';
import { client, updateMaskOf } from '../server';

type Settings = Partial<Omit<Webhook, '$typeName' | '$unknown'>> & { verifyTokenFile?: string };

const SECRET_FILE = [
  '--secret-file <file>',
  'a file with the secret, or - for standard input; by default a secret is generated',
] as const;

export function addWebhookCommands(program: Command, output: Output): void {
  const webhook = program.command('webhook');
  const show = (answer: Parameters<typeof webhookDocument>[0]) => {
    const document = webhookDocument(answer);
    output.result(document, () => linesOf(document));
  };

  withReading(webhook.command('create <key>'))
    .description('create an endpoint, and print the URL to give its sender')
    .addOption(
      new Option('--scheme <scheme>', 'how deliveries are signed')
        .choices(WEBHOOK_SCHEMES)
        .makeOptionMandatory(),
    )
    .option(...SECRET_FILE)
    .action(
      async (key: string, { secretFile, ...settings }: Settings & { secretFile?: string }) => {
        const values = await withVerifyToken(settings);
        const request = { webhook: { ...values, key }, secret: await secretIn(secretFile) };
        show(await client(WebhookService).createWebhook(request));
      },
    );

  withReading(webhook.command('update <key>'))
    .description('change how deliveries are read; an empty value clears a setting')
    .action(async (key: string, settings: Settings) => {
      const values = await withVerifyToken(settings);
      const updateMask = updateMaskOf(values);
      if (updateMask.paths.length === 0) {
        throw new CliError('Say what to change. See: penstock webhook update --help');
      }
      show(await client(WebhookService).updateWebhook({ webhook: { ...values, key }, updateMask }));
    });

  webhook
    .command('rotate <key>')
    .description('give an endpoint a new secret')
    .option(...SECRET_FILE)
    .option('--overlap <span>', 'how long the old secret still works; the default is 24h', duration)
    .action(
      async (key: string, { secretFile, overlap }: { secretFile?: string; overlap?: number }) => {
        const secret = await secretIn(secretFile);
        const request = {
          key,
          secret,
          overlap: overlap === undefined ? undefined : durationFromMs(overlap),
        };
        show(await client(WebhookService).rotateWebhookSecret(request));
      },
    );

  webhook
    .command('get <key>')
    .description('show an endpoint')
    .action(async (key: string) => show(await client(WebhookService).getWebhook({ key })));

  webhook
    .command('list')
    .description('list endpoints')
    .action(async () => {
      const all = await readAll(client(WebhookService).listWebhooks, (page) => page.webhooks);
      output.list(
        all.map((each) => webhookDocument({ webhook: each })),
        {
          key: ({ key }) => key,
          scheme: ({ scheme }) => scheme,
          'event type': ({ eventType, eventTypePrefix }) =>
            eventType ?? (eventTypePrefix && `${eventTypePrefix}…`),
          state: ({ enabled }) => (enabled === false ? 'disabled' : 'enabled'),
          url: ({ url }) => url,
        },
        'There are no webhooks.',
      );
    });

  for (const [verb, enabled] of [
    ['enable', true],
    ['disable', false],
  ] as const) {
    webhook
      .command(`${verb} <key>`)
      .description(`${verb} an endpoint, which keeps its URL and its secret`)
      .action(async (key: string) =>
        show(await client(WebhookService).updateWebhook({ webhook: { key, enabled } })),
      );
  }

  webhook
    .command('delete <key>')
    .description('delete an endpoint')
    .action(async (key: string) => {
      await client(WebhookService).deleteWebhook({ key });
      output.done({ deleted: key }, `Deleted ${key}.`);
    });
}

function withReading(command: Command): Command {
  return command
    .option(
      '--header <name>',
      'for hmac-sha256 and token: the header that holds the signature or the token',
    )
    .option('--event-type <type>', 'the event type to give every delivery')
    .option('--event-type-header <name>', 'the header that holds the event type')
    .option('--event-type-field <path>', 'the path of the event type in the payload')
    .option(
      '--event-type-prefix <prefix>',
      'a prefix such as "erp." for an event type that is read from a delivery',
    )
    .option('--delivery-id-header <name>', "the header with the sender's id for a delivery")
    .option('--delivery-id-field <path>', "the path of a delivery's id in the payload")
    .option(
      '--resources <template>',
      'a template for a resource that a delivery is about, such as ticket:{{id}} (repeatable)',
      repeated,
    )
    .option('--author-field <path>', "the path of a delivery's author in the payload")
    .option(
      '--connection <name>',
      'for github: the connection through which pull requests are polled',
    )
    .option(
      '--verify-token-file <file>',
      'for meta: a file with the verify token, or - for standard input',
    );
}

async function withVerifyToken({ verifyTokenFile, ...values }: Settings) {
  return verifyTokenFile ? { ...values, verifyToken: await secretIn(verifyTokenFile) } : values;
}

async function secretIn(file: string | undefined): Promise<string> {
  if (file === undefined) return '';
  const secret = await readSecret(file);
  if (secret === '') throw new CliError('The secret is empty.');
  return secret;
}

function linesOf({ id: _id, etag: _etag, updatedAt: _at, ...shown }: WebhookDocument): string[] {
  const members = Object.entries(shown).filter(([, value]) => String(value ?? '') !== '');
  const width = Math.max(...members.map(([name]) => name.length));
  return [
    ...members.map(([name, value]) => plain(`${name.padEnd(width)}  ${String(value)}`)),
    ...(shown.secret ? ['', 'The secret is shown only this once.'] : []),
    ...(shown.verifyToken ? ['', 'The verify token is shown only this once.'] : []),
  ];
}
