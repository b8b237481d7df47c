import {
  isoOf,
  MessageService,
  readAll,
  surfaceDocument,
  surfaceLabel,
  type Delivery,
} from '@penstock/api';
import { Option, type Command } from 'commander';
import { readText } from '../input/files';
import { idempotencyKeyOption, limitOption, notEmpty, surface } from '../input/options';
import type { Output } from '../output/output';
import { client } from '../server';

const PREVIEW_LENGTH = 60;

interface SendOptions {
  to?: ReturnType<typeof surface> | 'owner';
  parseMode: string;
  idempotencyKey?: string;
}

export function addMessageCommands(program: Command, output: Output): void {
  const message = program.command('message');

  message
    .command('send <text>')
    .description('queue a message; give - as the text to read it from standard input')
    .option(
      '--to <surface>',
      'where to send it, such as slack:#ops, or owner for the members with that role; the default is the status surface',
      (text) => (text === 'owner' ? text : surface(text)),
    )
    .addOption(
      new Option('--parse-mode <mode>', 'how the text is formatted')
        .choices(['plain', 'markdown', 'html'])
        .default('plain'),
    )
    .addOption(idempotencyKeyOption('queues no second message'))
    .action(async (given: string, { to, parseMode, idempotencyKey }: SendOptions) => {
      const text = given === '-' ? await readText('-') : given;
      const { delivery } = await client(MessageService).sendMessage({
        message: { text, parseMode, ...(to === 'owner' ? { to } : { surface: to }) },
        idempotencyKey,
      });
      if (!delivery) return;
      const sentence = delivery.error
        ? `It is only logged. ${delivery.error}.`
        : `Queued ${delivery.id}.`;
      output.done(toDeliveryDocument(delivery), sentence);
    });

  message
    .command('list')
    .description('list deliveries, newest first')
    .option('--status <status>', 'only this status: queued, sent, failed or unrouted', notEmpty)
    .option('--run <id>', 'only those of this run', notEmpty)
    .addOption(limitOption())
    .action(async ({ status, run, limit }: { status?: string; run?: string; limit: number }) => {
      const filter = { status: status?.toUpperCase(), runId: run };
      const found = await readAll(
        (page) => client(MessageService).listDeliveries({ ...page, ...filter }),
        (page) => page.deliveries,
        limit,
      );
      output.list(
        found.map(toDeliveryDocument),
        {
          queued: ({ createdAt }) => createdAt,
          kind: ({ kind }) => kind,
          to: (each) => each.surface && surfaceLabel(each.surface),
          status: (each) => each.status,
          text: ({ text }) => text.replace(/\s+/g, ' ').slice(0, PREVIEW_LENGTH).toWellFormed(),
          error: ({ error }) => error,
        },
        'There are no messages.',
      );
    });
}

function toDeliveryDocument(delivery: Delivery) {
  const { id, kind, status, text, runId, requestId, attempts, error } = delivery;
  return {
    id,
    kind,
    surface: delivery.surface ? surfaceDocument(delivery.surface) : null,
    status,
    text,
    runId: runId || null,
    requestId: requestId || null,
    attempts,
    error: error || null,
    createdAt: isoOf(delivery.createdAt),
    sentAt: isoOf(delivery.sentAt),
  };
}
