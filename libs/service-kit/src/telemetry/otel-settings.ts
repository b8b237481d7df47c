// OpenTelemetry asks that a setting which is not understood be ignored with a warning. A cluster
// often gives the same ones to all of its programs, whatever each can do.
import type { Environment } from '../config/config';
import type { Logger } from './log';

type Log = Pick<Logger, 'warn'>;

/** The known names in a list with commas, or `undefined` if there is none. */
export function readChoices<Name extends string>(
  env: Environment,
  variable: string,
  known: readonly Name[],
  log: Log,
): Name[] | undefined {
  const given = new Set(env[variable]?.toLowerCase().match(/[^\s,]+/g));
  const chosen = [...given].flatMap((word) => {
    const name = known.find((each) => each === word);
    if (!name) {
      log.warn(`${variable} names "${word}", which is ignored. Penstock has ${known.join(', ')}.`);
    }
    return name ?? [];
  });
  return chosen.length > 0 ? chosen : undefined;
}

export function readCount(
  env: Environment,
  variable: string,
  least: number,
  log: Log,
): number | undefined {
  const given = env[variable]?.trim();
  if (!given) return undefined;
  if (/^\d+$/.test(given) && Number(given) >= least) return Number(given);
  log.warn(`${variable} is ignored. It must be a whole number, ${least} or more.`);
  return undefined;
}
