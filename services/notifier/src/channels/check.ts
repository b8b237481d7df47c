import { randomBytes } from 'node:crypto';
import { fields, invalidField } from '@penstock/api';
import { addressSchema } from '@penstock/graph';
import { checked } from '@penstock/service-kit';
import { oneOf } from '@penstock/validation';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { CHANNEL_KINDS, type Channel, type Secrets } from './store';

const url = (protocol: RegExp, example: string) =>
  z
    .url({ protocol, error: `This must be a URL such as ${example}.` })
    .max(2000)
    .refine((text) => !URL.parse(text)?.password, 'Give a password as the secret, and not here.');

const apiUrl = z
  .literal('')
  .or(url(/^https?$/, 'https://api.example').transform((text) => text.replace(/\/+$/, '')));
const unused = z.literal('', 'A channel of this kind does not take this.');
const token = (form: RegExp, message: string) => z.string().max(500).regex(form, message);

const rest = {
  url: apiUrl,
  from: unused,
  receive: unused,
  signingSecret: unused,
  refreshToken: unused,
  oauth: z.undefined('Only a mail channel takes this.').optional(),
};

const RULES = {
  telegram: z.object({
    ...rest,
    receive: z.literal('').or(oneOf('way to receive', ['webhook', 'polling'])),
    secret: token(/^\d+:[\w-]+$/, "This must be the bot's token, such as 123456:ABC-DEF."),
  }),
  slack: z.object({
    ...rest,
    secret: token(/^xox[\w.-]+$/, "This must be the app's bot token, which starts with xoxb-."),
    signingSecret: token(/^[!-~]{16,}$/, "This must be the app's signing secret."),
  }),
  email: z
    .object({
      ...rest,
      url: url(/^smtps?$/, 'smtp://user@mail.example:587'),
      from: addressSchema,
      secret: z.string().max(2000),
      refreshToken: z.string().max(8000),
      oauth: z
        .object({
          tokenUrl: url(/^https?$/, 'https://oauth2.googleapis.com/token'),
          clientId: fields.line(500).min(1),
          scope: fields.line(500),
        })
        .optional(),
    })
    .refine((mail) => !mail.oauth || URL.parse(mail.url)?.username, {
      path: ['url'],
      error: 'With OAuth2, this must name the user, as in smtp://user@mail.example.',
    })
    .refine((mail) => mail.oauth ?? !mail.refreshToken, {
      path: ['refreshToken'],
      error: 'This needs oauth.',
    }),
  webhook: z.object({
    ...rest,
    url: url(/^https?$/, 'https://ops.example/hook'),
    secret: token(
      /^(?:whsec_(?:[\d+/A-Za-z]{4}){8,}(?:[\d+/A-Za-z]{2}==|[\d+/A-Za-z]{3}=)?)?$/,
      'This must be "whsec_" and 24 or more bytes in base64.',
    ),
  }),
};

const identityRule = z.object({ name: fields.key, kind: oneOf('kind', CHANNEL_KINDS) });

/** Checks a channel, and fills in what has a default. */
export function checkChannel(request: { channel?: object | undefined }, publicUrl: string) {
  const { name, kind } = checked(identityRule, request.channel ?? {});
  if (kind === 'telegram-account') {
    throw invalidField(
      'kind',
      'A Telegram user account is set by signing it in. Use `penstock channel sign-in`.',
    );
  }
  const rule: z.ZodType<Pick<Channel, 'url' | 'from' | 'receive' | 'oauth'> & Secrets> =
    RULES[kind];
  const given = checked(rule, { ...request.channel, ...request });
  if (kind === 'webhook') given.secret ||= `whsec_${randomBytes(32).toString('base64')}`;
  if (kind === 'telegram') {
    given.receive ||= canTelegramCall(new URL(publicUrl)) ? 'webhook' : 'polling';
    given.signingSecret = randomBytes(32).toString('base64url');
  }
  return { name, kind, ...given };
}

const TELEGRAM_PORTS = new Set(['', '80', '88', '8443']);
const PRIVATE_NAME = /^[^.]*$|\.(?:localhost|local|internal|lan|home\.arpa)$/;

function canTelegramCall({ protocol, hostname, port }: URL): boolean {
  const isPublic = ipaddr.IPv4.isValid(hostname)
    ? ipaddr.parse(hostname).range() === 'unicast'
    : !PRIVATE_NAME.test(hostname);
  return protocol === 'https:' && isPublic && TELEGRAM_PORTS.has(port);
}
