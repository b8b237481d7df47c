import type { Json } from '@penstock/json';
import { closedObject, present, saveRule } from '@penstock/validation';
import { readMistake } from '../paths/mistakes';
import { SyntaxFault } from '../paths/parse';
import { compileRequiredReader } from '../paths/read';
import type { Scope } from '../runtime/scope';
import { invalidValue } from '../runtime/step-error';
import { durationSchema, parsedBy } from '../schemas/fields';
import { placeholderMistake } from '../templates/placeholders';
import { fill, parseTemplate, secretsIn } from '../templates/template';
import { describe } from '../values/describe';
import { asInstant } from '../values/instants';
import { actionLogs, defineNode } from './node-type';

export const waitNode = defineNode({
  type: 'wait',
  summary: 'Waits for a duration, or until an instant.',
  config: closedObject(
    {
      durationMs: durationSchema.optional(),
      until: parsedBy(compileUntil).superRefine(saveRule(untilMistake)).optional(),
    },
    (config, report) => {
      if (present(config, ['durationMs', 'until']).length !== 1) {
        report('Give either a durationMs or an until.');
      }
    },
  ),
  pure: false,
  durableOnly: true,
  branches: ['success'],
  compile({ durationMs = 0, until }) {
    const readUntil = until === undefined ? undefined : compileUntil(until);
    return async (scope, { effects }) => {
      const span: { until: string } | { durationMs: number } = readUntil
        ? { until: isoOf(readUntil(scope)) }
        : { durationMs };
      const result = await effects.act({ kind: 'wait', ...span });
      return { output: result ?? span, logs: actionLogs(result) };
    };
  },
});

/** An instant as written, a template that gives one, or the path of one. */
function compileUntil(text: string): (scope: Scope) => Json {
  if (text.includes('{{')) {
    const template = parseTemplate(text);
    if (secretsIn(template).length > 0) throw new SyntaxFault('A secret cannot be used here.');
    return (scope) => fill(template, scope);
  }
  // Such as "next monday", which is hardly meant as a path.
  if (!/^\d|^[^"]* /.test(text)) return compileRequiredReader(text);
  if (asInstant(text)) return () => text;
  throw new SyntaxFault('This must be an instant, such as 2027-03-01T09:00:00Z, or a path to one.');
}

function untilMistake(text: string): string | undefined {
  if (text.includes('{{')) return placeholderMistake(text);
  return asInstant(text) ? undefined : readMistake(text);
}

function isoOf(value: Json): string {
  const instant = asInstant(value);
  if (!instant) throw invalidValue(`Cannot wait until ${describe(value)}, which is not a date`);
  const fractionMs = Math.ceil(Number(`0.${instant.fraction}0`) * 1000);
  return new Date(instant.wholeSecondMs + fractionMs).toISOString();
}
