import { fields, invalidField } from '@penstock/api';
import { isJsonObject, printJson } from '@penstock/json';
import { checked, parsePayload, timesSchema } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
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

const nameRules = z.object({ key: fields.key, pipeline: fields.line(100).min(1) });

export type CheckedSchedule = ReturnType<typeof checkSchedule>;

export function checkSchedule(draft: ScheduleDraft, limits: Limits, now: Date) {
  const { key, pipeline, cron, timezone } = checked(nameRules.and(timesSchema(now)), draft);
  const input = parsePayload(draft.inputJson || '{}', {
    field: 'input',
    limits: { ...limits, maxPayloadBytes: LARGEST_INPUT_BYTES },
  });
  if (!isJsonObject(input)) throw invalidField('input', 'The input must be a JSON object.');
  return { key, pipeline, cron, timezone, input: printJson(input), enabled: draft.enabled ?? true };
}
