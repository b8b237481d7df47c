import { closedObject, templateSchema } from '../definition/schema-parts';
import { escapeFor, LONGEST_MESSAGE, messageShape } from '../people/message-options';
import { fill, parseTemplate } from '../templates/template';
import { actionLogs, asJsonObject, defineNode } from './node-type';

export const notifyNode = defineNode({
  type: 'notify',
  summary: 'Sends a message.',
  config: closedObject({ ...messageShape, text: templateSchema.min(1).max(LONGEST_MESSAGE) }),
  pure: false,
  durableOnly: true,
  branches: ['success'],
  compile({ text, ...fixed }) {
    const template = parseTemplate(text);
    const settings = asJsonObject(fixed);
    const escape = (value: string) => escapeFor(fixed.parseMode, value);
    return async (scope, { effects }) => {
      const filled = fill(template, scope, { escape });
      const result = await effects.act({ kind: 'notify', options: { ...settings, text: filled } });
      return { output: { ...result, text: fill(template, scope) }, logs: actionLogs(result) };
    };
  },
});
