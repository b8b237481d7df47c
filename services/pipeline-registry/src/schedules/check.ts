import { fields, invalidField } from '@penstock/api';
import type { Limits } from '@penstock/graph';
import { isJsonObject, printJson } from '@penstock/json';
import { checked, parsePayload, Timetable } from '@penstock/service-kit';
import { z } from 'zod';

/** Every runner holds all schedules in memory. */
const LARGEST_INPUT_BYTES = 8 * 1024;

export interface ScheduleDraft {
  key: string;
  pipeline: string;
  cron: string;
  timezone: string;
  inputJson: string;
  enabled?: boolean | undefined;
}

const fieldRules = z.object({
  key: fields.key,
  pipeline: fields.line(100).min(1),
  cron: z
    .string()
    .transform((text) => text.trim().replace(/\s+/g, ' '))
    .pipe(fields.line(200).min(1)),
  timezone: z
    .string()
    .transform((name) => name || 'UTC')
    .refine(isTimeZone, 'This must be an IANA time zone, such as "America/New_York".'),
});

export function checkSchedule(draft: ScheduleDraft, limits: Limits, now: Date) {
  const { key, cron, timezone } = checked(fieldRules, draft);
  const fault = cronFault(cron, timezone, now);
  if (fault) throw invalidField('cron', fault);

  const input = parsePayload(draft.inputJson || '{}', {
    field: 'input',
    limits: { ...limits, maxPayloadBytes: LARGEST_INPUT_BYTES },
  });
  if (!isJsonObject(input)) throw invalidField('input', 'The input must be a JSON object.');
  return { key, cron, timezone, input: printJson(input), enabled: draft.enabled ?? true };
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
