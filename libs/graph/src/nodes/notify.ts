import { closedObject } from '@penstock/validation';
import { escapeFor, LONGEST_MESSAGE, messageShape } from '../people/message-options';
import { templateSchema } from '../schemas/fields';
import { compileAbout, valueTemplateSchema } from '../schemas/value-templates';
import { fill, parseTemplate } from '../templates/template';
import { actionLogs, asJsonObject, defineNode } from './node-type';

export const notifyNode = defineNode({
  type: 'notify',
  summary: 'Sends a message.',
  config: closedObject({
    ...messageShape,
    text: templateSchema.min(1).max(LONGEST_MESSAGE),
    about: valueTemplateSchema.optional(),
  }),
  pure: false,
  durableOnly: true,
  branches: ['success'],
  compile({ text, about, ...fixed }) {
    const fillAbout = compileAbout(about);
    const template = parseTemplate(text);
    const settings = asJsonObject(fixed);
    const escape = (value: string) => escapeFor(fixed.parseMode, value);
    return async (scope, { effects }) => {
      const filled = fill(template, scope, { escape });
      const options = { ...settings, ...fillAbout(scope), text: filled };
      const result = await effects.act({ kind: 'notify', options });
      return { output: { ...result, text: fill(template, scope) }, logs: actionLogs(result) };
    };
  },
});
