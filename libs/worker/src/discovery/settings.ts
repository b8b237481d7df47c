import { agentSettings, roleSettings, scenarioAgentSettings } from '@penstock/agents/files';
import { CODE_CHANGE_POLICIES, fields, targetKeySchema } from '@penstock/api';
import { compileInputCheck } from '@penstock/api/input-check';
import {
  loopSchema,
  millisecondsIn,
  outputCorrectionsSchema,
  surfaceSchema,
} from '@penstock/graph';
import { timesSchema } from '@penstock/service-kit/time/times';
import { closedObject, numberAsText, oneOf } from '@penstock/validation';
import { z } from 'zod';

// What the files of a features folder may set. In YAML, a name with nothing after it is null.

const onCodeChange = oneOf('policy', CODE_CHANGE_POLICIES).nullish();

const text = (most: number) => z.preprocess(numberAsText, fields.line(most)).nullish();

const jsonSchema = z.record(z.string(), z.unknown()).superRefine((schema, context) => {
  try {
    compileInputCheck(schema);
  } catch (error) {
    context.addIssue({ code: 'custom', message: `This is not a JSON Schema: ${String(error)}` });
  }
});

const schedule = z.preprocess(
  (given) => (typeof given === 'string' ? { cron: given } : given),
  closedObject({ cron: z.string(), timezone: z.string().optional() }).pipe(
    z.lazy(() => timesSchema(new Date())),
  ),
);

const DELAY_FORM = 'Write a time such as 30s, 15m, 2h or 7d, of at most 366 days.';

/** A bare number counts milliseconds. */
const delay = z.preprocess(
  (given) => (typeof given === 'string' ? millisecondsIn(given) : given),
  z
    .int(DELAY_FORM)
    .min(0, DELAY_FORM)
    .max(366 * 86_400_000, DELAY_FORM),
);

const loop = loopSchema.extend({ schedule: schedule.optional() }).nullish();

/** The frontmatter of a `.role.md`. */
export const roleFileSettings = roleSettings.extend({ loop });

/** The frontmatter of a `.scenario.md`. */
export const scenarioSettings = z.object({
  name: text(200),
  description: z.string().nullish(),
  on: z.preprocess(
    (given) => (typeof given === 'string' ? [given] : given),
    z.array(fields.trigger).max(100).nullish(),
  ),
  schedule: schedule.nullish(),
  pipeline: closedObject({
    targetKey: z.preprocess(numberAsText, targetKeySchema).nullish(),
  }).nullish(),
  inputSchema: closedObject({ strict: z.boolean().default(true), schema: jsonSchema }).nullish(),
  execution: closedObject({
    engine: oneOf('engine', ['pipeline', 'workflow']).nullish(),
    onCodeChange,
  }).nullish(),
  chatbot: z.looseObject({ surface: surfaceSchema.nullish() }).nullish(),
  measureAfter: delay.nullish(),
  ...scenarioAgentSettings,
  loop,
});

export const SCENARIO_POINTERS = {
  onCodeChange: 'Write it as execution: { onCodeChange }.',
  timezone: 'Write it as schedule: { cron, timezone }.',
  enabled: "It belongs in the feature's FEATURE.md.",
};

export type ScenarioSettings = z.output<typeof scenarioSettings>;

/** The frontmatter of a `FEATURE.md`. */
export const featureSettings = z.object({
  name: z.unknown().optional(),
  description: z.unknown().optional(),
  enabled: z.boolean().default(true),
});

/** `penstock.yaml`. */
export const folderSettings = z.object({
  onCodeChange,
  outputCorrections: outputCorrectionsSchema.nullish(),
  pipelines: closedObject({
    onCodeChange,
    approvalExpiresInHours: z.number().min(0).max(87_600).nullish(),
    outputCorrections: outputCorrectionsSchema.nullish(),
  }).nullish(),
  ...agentSettings,
});

export const FOLDER_POINTERS = {
  // A worker's key cannot silence the alerts about its own deploys.
  notify: 'An admin sets the level of alerts: penstock channel status SURFACE --level LEVEL',
  execution: 'Write its onCodeChange at the top of this file.',
  approvalExpiresInHours: 'Write it as pipelines: { approvalExpiresInHours }.',
};

export type FolderSettings = z.output<typeof folderSettings>;
