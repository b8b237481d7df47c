import { fields, invalid, invalidField, MAIN_HANDLER, type CodeDefinition } from '@penstock/api';
import { compileFormCheck } from '@penstock/api/input-check';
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

/** Refuses a schedule whose every run would fail before it began. */
export function requireStartable(code: CodeDefinition, name: string, input: string): void {
  const handler = code.handlers.find((each) => each.name === MAIN_HANDLER && !each.private);
  if (!handler) {
    throw invalidField(
      'pipeline',
      `A schedule calls the handler "${MAIN_HANDLER}", and "${name}" has no public one.`,
    );
  }
  if (code.kind === 'object' && !code.targetKey) {
    throw invalidField(
      'pipeline',
      `"${name}" is an object, so its scenario needs a pipeline.targetKey to be scheduled.`,
    );
  }
  const violations = handler.inputSchema
    ? compileFormCheck(handler.inputSchema)(JSON.parse(input))
    : [];
  // An integer past 2^53 may stand for a string, which only the run itself can judge.
  if (violations.length > 0 && !/\d{16}/.test(input)) throw invalid(violations);
}
