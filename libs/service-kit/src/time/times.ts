import { fields } from '@penstock/api';
import { z } from 'zod';
import { Timetable } from './timetable';

/** A cron expression with its time zone, which must be due some time after `now`. */
export function timesSchema(now: Date) {
  return z
    .object({
      cron: z
        .string()
        .transform((text) => text.trim().replace(/\s+/g, ' '))
        .pipe(fields.line(200).min(1)),
      timezone: z
        .string()
        .optional()
        .transform((name) => name || 'UTC')
        .refine(isTimeZone, {
          error: 'This must be an IANA time zone, such as "America/New_York".',
          abort: true,
        }),
    })
    .superRefine(({ cron, timezone }, context) => {
      const message = cronFault(cron, timezone, now);
      if (message) context.addIssue({ code: 'custom', path: ['cron'], message });
    });
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

function cronFault(cron: string, timezone: string, now: Date): string | undefined {
  // Croner would take an instant for a schedule that fires once.
  if (!/^(?:@[a-z]+|[^ :]+(?: [^ :]+){4,5})$/i.test(cron)) {
    return 'A cron expression has five fields, such as "30 2 * * *", or six with seconds first.';
  }
  try {
    const isEverDue = new Timetable(cron, timezone).nextAfter(now.getTime()) < Infinity;
    return isEverDue ? undefined : 'This would never be due.';
  } catch (error) {
    if (!(error instanceof Error)) throw error;
    return error.message.replace(/^CronPattern: /, '');
  }
}
