import type { JsonObject } from '@penstock/json';
import { closedObject } from '@penstock/validation';
import { compileSaveAs } from '../paths/write';
import {
  approvalShape,
  APPROVE,
  DENY,
  EXPIRED,
  LONGEST_REQUEST_MESSAGE,
  LONGEST_TITLE,
} from '../people/request-options';
import { graphWidgetSchema, isReviewPage, pageHasNoQuorum, WIDGET_ACTION } from '../people/widget';
import { targetSchema, templateSchema } from '../schemas/fields';
import { compileAbout, compileMembers, valueTemplateSchema } from '../schemas/value-templates';
import { compileMessage, fill, parseTemplate } from '../templates/template';
import { actionLogs, asJsonObject, defineNode } from './node-type';

export const approvalNode = defineNode({
  type: 'approval',
  summary: 'Waits for people to choose an action.',
  config: closedObject(
    {
      ...approvalShape,
      title: templateSchema.min(1).max(LONGEST_TITLE),
      message: templateSchema.max(LONGEST_REQUEST_MESSAGE).optional(),
      requester: templateSchema.optional(),
      about: valueTemplateSchema.optional(),
      widget: graphWidgetSchema.optional(),
      saveAs: targetSchema.optional(),
    },
    pageHasNoQuorum,
  ),
  pure: false,
  durableOnly: true,
  mustSucceed: true,
  branches({ actions, widget }) {
    const ids = actions?.map(({ id }) => id) ?? [APPROVE, DENY];
    const denial = isReviewPage(widget) ? [DENY] : [];
    return [...new Set([...(widget ? [WIDGET_ACTION] : []), ...ids, ...denial, EXPIRED])];
  },
  compile({ title, message = '', requester, about, widget, saveAs, ...fixed }) {
    const fillAbout = compileAbout(about);
    const fillInput = compileMembers({ input: widget?.input });
    const titleTemplate = parseTemplate(title);
    const fillMessage = compileMessage(message);
    const requesterTemplate = requester === undefined ? undefined : parseTemplate(requester);
    const save = compileSaveAs(saveAs);
    const settings = asJsonObject(fixed);

    return async (scope, { effects }) => {
      const texts = fitted(fill(titleTemplate, scope), fillMessage(scope));
      const options: JsonObject = {
        ...settings,
        ...texts,
        ...fillAbout(scope),
        commentsOnly: true,
      };
      if (widget) options.widget = { ...asJsonObject(widget), ...fillInput(scope) };
      // If it were left empty, the requester could approve.
      if (requesterTemplate) options.requester = fill(requesterTemplate, scope);

      const result = await effects.act({ kind: 'approval', options });
      const output = result ?? { actionId: APPROVE, votes: [] };
      const branch = typeof output.actionId === 'string' ? output.actionId : EXPIRED;
      const verb = branch === EXPIRED ? 'has expired' : `was answered with "${branch}"`;
      const refusal = { errorClass: 'rejected', message: `The request "${texts.title}" ${verb}` };
      return {
        branch,
        output,
        logs: actionLogs(result),
        scope: save?.(scope, output),
        refusal: branch === APPROVE ? undefined : refusal,
      };
    };
  },
});

/**
 * A long value must not keep people from being asked. A title that is cut is whole in the message.
 */
function fitted(title: string, message: string) {
  const cut = (text: string, most: number) =>
    text.length > most ? `${text.slice(0, most - 1)}…` : text;
  const whole = title.length > LONGEST_TITLE ? `${title}\n\n${message}` : message;
  return { title: cut(title, LONGEST_TITLE), message: cut(whole, LONGEST_REQUEST_MESSAGE) };
}
