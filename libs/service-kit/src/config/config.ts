import { z } from 'zod';
import { SETTINGS, type SettingName } from './catalog';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Names each variable that is wrong, and never shows its value. */
export class ConfigError extends Error {}

/** A shape with a name that the catalog lacks does not compile, so every variable is in the manual. */
type Catalogued<Shape> = Shape & Record<Exclude<keyof Shape, SettingName>, never>;

/** Reads and checks environment variables. One that is unset or empty gets the catalog's default. */
export function readConfig<Shape extends z.core.$ZodLooseShape>(
  env: Environment,
  given: Catalogued<Shape>,
) {
  const shape: Shape = given;
  const values = Object.keys(shape).map((name) => [
    name,
    env[name]?.trim() || SETTINGS.get(name)?.default,
  ]);
  const result = z.object(shape).safeParse(Object.fromEntries(values));
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => {
    const name = String(path[0]);
    return env[name]?.trim() ? `${name} ${message}.` : `${name} is not set.`;
  });
  throw new ConfigError([...new Set(faults)].join('\n'));
}

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const BYTES_PER_UNIT: Record<string, number> = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };

/** A number with an optional unit, in the smallest unit. */
function quantity(units: Record<string, number>, bareUnit: number, least: number, rule: string) {
  const form = new RegExp(`^(\\d+(?:\\.\\d+)?)\\s*(${Object.keys(units).join('|')})?$`);
  return z
    .string()
    .transform((text) => {
      const [, amount, unit = ''] = form.exec(text) ?? [];
      return Math.round(Number(amount) * (units[unit] ?? bareUnit));
    })
    .refine((amount) => amount >= least, rule);
}

function hasReadableLogin(text: string): boolean {
  if (!URL.canParse(text)) return true;
  const { username, password } = new URL(text);
  try {
    decodeURIComponent(`${username}:${password}`);
    return true;
  } catch {
    return false;
  }
}

/** The kinds of value that a variable can hold. */
export const setting = {
  integer: (least = 1, most = Number.MAX_SAFE_INTEGER) =>
    z
      .string()
      .transform(Number)
      .refine(
        (value) => Number.isInteger(value) && value >= least && value <= most,
        most === Number.MAX_SAFE_INTEGER
          ? `must be a whole number, ${least} or more`
          : `must be a whole number from ${least} to ${most}`,
      ),

  /** In milliseconds. A bare number is seconds. */
  duration: () => quantity(MS_PER_UNIT, 1000, 1000, 'must be a second or more, such as 60s or 5m'),

  bytes: () => quantity(BYTES_PER_UNIT, 1, 1024, 'must be a size of 1 KiB or more, such as 4MiB'),

  url: (...schemes: string[]) =>
    z
      .string()
      .refine(
        (text) => URL.canParse(text) && schemes.includes(new URL(text).protocol.slice(0, -1)),
        `must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}`,
      )
      .refine(hasReadableLogin, 'must have each % in its user and password written as %25'),

  /** A URL to which a path is added, so it loses any slash at its end. */
  baseUrl: (): z.ZodType<string, string> =>
    setting.url('http', 'https').transform((url) => url.replace(/\/+$/, '')),

  /** Keeps only the scheme, the host and the port. */
  origin: (): z.ZodType<string, string> =>
    setting.url('http', 'https').transform((url) => new URL(url).origin),
  logLevel: (): z.ZodType<string, string> =>
    setting.choice(['debug', 'info', 'warn', 'error', 'silent']),
  traceUrl: () =>
    z.string().regex(/^https?:\/\/.*\{traceId\}/, 'must be a URL that holds {traceId}'),

  credential: () =>
    z.string().regex(/^[!-~]{32,}$/, 'must be 32 or more characters, with no space'),

  choice: <const Names extends readonly string[]>(names: Names) =>
    z.enum(names, `must be one of ${names.join(', ')}`),
};
