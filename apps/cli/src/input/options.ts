import { REPLAY_POINTS } from '@penstock/api/replays';
import { InvalidArgumentError, Option } from 'commander';

export function wholeNumber(least: number, most = 2 ** 31 - 1) {
  return (text: string): number => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };
}

export function decimal(text: string): number {
  if (/^-?\d+(?:\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a number such as 12.5, with a point for decimals.');
}

/** An empty value, as from an unset shell variable, must not come to mean "all" or "no key". */
export function notEmpty(text: string): string {
  if (text.trim() !== '') return text;
  throw new InvalidArgumentError('It cannot be empty.');
}

const MS_PER_UNIT: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function spanMs(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,6})([smhd])$/.exec(text) ?? [];
  return Number(amount) * (MS_PER_UNIT[unit] ?? NaN);
}

/** A span such as `2h`, in milliseconds. */
export function duration(text: string): number {
  const span = spanMs(text);
  if (span >= 0) return span;
  throw new InvalidArgumentError('It must be like 0s, 30m, 12h or 7d.');
}

/**
 * An ISO 8601 date or instant (UTC without an offset), or a span such as `2h` before or after now.
 */
export function time(direction: 'ago' | 'ahead') {
  return (text: string): Date => {
    const span = spanMs(text);
    if (span >= 0) return new Date(Date.now() + (direction === 'ago' ? -span : span));

    const date = new Date(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
    // A `Date` rolls 30 February over into March.
    const [day = ''] = text.split('T');
    const isDay = /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day);
    if (isDay && !Number.isNaN(date.getTime())) return date;
    throw new InvalidArgumentError('It must be like 2027-03-01, 2027-03-01T12:00Z, 30m or 7d.');
  };
}

/** `TYPE:ID`, such as `order:1042`. */
export function subject(text: string): { type: string; id: string } {
  const [, type, id] = /^([^:]+):(.+)$/.exec(text) ?? [];
  if (!type || !id) throw new InvalidArgumentError('It must be TYPE:ID, such as order:1042.');
  return { type, id };
}

/** For `NAME=VALUE`, which may be repeated. */
export function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!name || !value) throw new InvalidArgumentError('It must be NAME=VALUE.');
  return { ...earlier, [name]: value };
}

/** For an option that may be given several times, with values that may hold commas. */
export function repeated(text: string, earlier: string[] = []): string[] {
  return text === '' ? earlier : [...earlier, text];
}

/** For an option that may be repeated, or hold several values with commas between. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((each) => each.trim())];
}

const SURFACE_MEMBERS = new Map([
  ['slack', 'channel'],
  ['email', 'to'],
  ['webhook', 'endpoint'],
]);

/** `slack:#ops`, `email:ops@example.com`, `webhook:NAME` or `telegram:[BOT/]CHAT`. */
export function surface(text: string): { kind: string } & Record<string, string> {
  const [, kind = '', address = ''] = /^(\w+):(.+)$/.exec(text) ?? [];
  const member = SURFACE_MEMBERS.get(kind);
  if (member) return { kind, [member]: address };
  const [chatId = '', botId = ''] = address.split('/').toReversed();
  if (kind === 'telegram') return { kind, chatId, botId };
  throw new InvalidArgumentError(
    'It must be slack:CHANNEL, telegram:CHAT, email:ADDRESS or webhook:NAME.',
  );
}

export function replayPointOption(): Option {
  return new Option(
    '--from <point>',
    'where the replay begins; "start" repeats every effect under new idempotency keys, and "failure" reuses what succeeded',
  ).choices(REPLAY_POINTS);
}

export function limitOption(byDefault = 50): Option {
  return new Option('--limit <count>', 'the most to list')
    .argParser(wholeNumber(1))
    .default(byDefault);
}

/** `onRepeat` ends the sentence of the help: "the same key again …". */
export function idempotencyKeyOption(onRepeat = 'gives the first run, and starts nothing'): Option {
  const help = `makes a retry safe: the same key again ${onRepeat}`;
  return new Option('--idempotency-key <key>', help).argParser(notEmpty);
}
