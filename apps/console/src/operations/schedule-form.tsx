import { useQuery } from '@connectrpc/connect-query';
import { MAIN_HANDLER, PipelineService, ScheduleService, type Schedule } from '@penstock/api';
import { parseJson, printJson, type JsonObject } from '@penstock/json';
import { useMemo, useState } from 'react';
import { FormAction } from '../forms/form-action';
import { ANY_FIELDS, textOf, type Schema } from '../forms/schema';
import { codeOf, usePipelines } from '../pipelines/queries';
import { inputSchemaOf } from '../start/input-schema';
import { IN_A_ROW } from '../ui/action';

const { createSchedule, updateSchedule } = ScheduleService.method;

const REQUIRED = ['key', 'pipeline', 'cron'];

const scheduleOf = ({ input, isJson: _, ...rest }: JsonObject) => ({
  ...rest,
  inputJson: printJson(input ?? {}),
});

/** The fields of a schedule, whose input follows the pipeline that is chosen in them. */
function useFields() {
  const [chosen, choose] = useState('');
  const keys = usePipelines().data?.map(({ key }) => key) ?? [];
  const pipeline = useQuery(
    PipelineService.method.getPipeline,
    { pipeline: chosen },
    { enabled: keys.includes(chosen) },
  ).data?.pipeline;
  const form = useMemo(() => {
    if (!pipeline) return ANY_FIELDS;
    const handler = codeOf(pipeline)?.handlers.find(({ name }) => name === MAIN_HANDLER);
    return inputSchemaOf(pipeline, handler);
  }, [pipeline]);

  const fields = ({ isJson }: JsonObject, isReadable: boolean): Record<string, Schema> => ({
    pipeline: { enum: keys },
    cron: {
      type: 'string',
      title: 'When',
      description: 'As in cron: minute, hour, day, month and weekday.',
      examples: ['0 9 * * 1-5'],
    },
    timezone: { type: 'string', title: 'Time zone', examples: ['UTC'] },
    input: isJson ? { format: 'json' } : { ...form, $id: 'input', title: 'Input' },
    // Going back to the form would lose text that is not valid yet.
    isJson: { type: 'boolean', title: 'Write the input as JSON', isDisabled: !isReadable },
  });
  return { fields, onValues: (values: JsonObject) => choose(textOf(values.pipeline)) };
}

export function NewSchedule() {
  const { fields, onValues } = useFields();
  return (
    <FormAction
      method={createSchedule}
      title="New schedule"
      fields={(values, isReadable) => ({ key: { type: 'string' }, ...fields(values, isReadable) })}
      onValues={onValues}
      required={REQUIRED}
      request={(values) => ({ schedule: scheduleOf(values) })}
    >
      New schedule
    </FormAction>
  );
}

export function EditSchedule({ schedule }: { schedule: Schedule }) {
  const { key, etag, pipeline, cron, timezone, inputJson } = schedule;
  return (
    <FormAction
      {...useFields()}
      look={IN_A_ROW}
      method={updateSchedule}
      title={key}
      required={REQUIRED}
      initial={{ pipeline, cron, timezone, input: parseJson(inputJson || '{}') }}
      request={(values) => ({
        schedule: { ...scheduleOf(values), key, etag },
        updateMask: 'pipeline,cron,timezone,inputJson',
      })}
    >
      Edit
    </FormAction>
  );
}
