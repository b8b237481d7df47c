import type { JsonObject } from '@penstock/json';
import { closedObject } from '@penstock/validation';
import { z } from 'zod';
import { toAmount, toJsonNumber } from '../arithmetic/amounts';
import { measureNameSchema, numberSchema, templateSchema } from '../schemas/fields';
import { compileSource, sourceShape } from '../sources/source';
import { actionLogs, defineNode } from './node-type';

export const recordMeasureNode = defineNode({
  type: 'record-measure',
  summary:
    "Records a business number, such as what was paid, for the run's subject or else for the run.",
  config: closedObject(
    {
      name: measureNameSchema.meta({ title: 'Name of the measure' }),
      value: z.union([numberSchema, templateSchema]).optional(),
      from: sourceShape.from,
      formula: sourceShape.formula,
      id: templateSchema.min(1).optional(),
      subject: closedObject({ type: templateSchema.min(1), id: templateSchema.min(1) }).optional(),
      runId: templateSchema.min(1).optional(),
    },
    (config, report) => {
      if (['value', 'from', 'formula'].filter((each) => config[each] !== undefined).length !== 1) {
        report(
          'Say which number to record, with just one of the options "value", "from" and "formula".',
        );
      }
      if (config.subject && config.runId) report('Give either a subject or a runId.', ['runId']);
    },
  ),
  pure: false,
  durableOnly: true,
  branches: ['success'],
  compile({ name, value, from, formula, id, subject, runId }) {
    const read = compileSource(
      typeof value === 'string' ? { template: value } : { value, from, formula },
    );
    const text = (template: string) => compileSource({ template });
    const [readId, readRunId] = [id, runId].map((each) =>
      each === undefined ? undefined : text(each),
    );
    const readSubject = subject && { type: text(subject.type), id: text(subject.id) };
    return async (scope, { effects }) => {
      const measure: JsonObject = {
        name,
        value: toJsonNumber(toAmount(read(scope), from ?? formula ?? 'The value')),
      };
      if (readId) measure.id = readId(scope) ?? null;
      if (readRunId) measure.runId = readRunId(scope) ?? null;
      if (readSubject) {
        measure.subject = {
          type: readSubject.type(scope) ?? null,
          id: readSubject.id(scope) ?? null,
        };
      }
      const result = await effects.act({ kind: 'record-measure', measure });
      return { output: measure, logs: actionLogs(result) };
    };
  },
});
