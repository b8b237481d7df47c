import { closedObject, literal, nameSchema, oneOf, type ObjectRule } from '@penstock/validation';
import { z } from 'zod';
import { valueTemplateSchema } from '../schemas/value-templates';

/** The action with which an approval's page answers it. */
export const WIDGET_ACTION = 'widget';

/** The pages that Penstock has itself. */
export const ENGINE_WIDGETS = { form: 'ui://penstock/form', review: 'ui://penstock/review' };

/** Whether this is Penstock's review page, whose Deny is a denial of the approval that has it. */
export function isReviewPage(widget: { file?: string | undefined } | undefined): boolean {
  return widget?.file === ENGINE_WIDGETS.review;
}

const pageShape = {
  file: nameSchema(300).optional(),
  html: z.string().regex(/\S/, 'This cannot be empty.').optional(),
  label: nameSchema(75).optional(),
};

/** A worker reads a feature's file into `html`, so by now only Penstock's own may lack that. */
const hasPage: ObjectRule = ({ file, html }, report) => {
  const own = Object.values(ENGINE_WIDGETS);
  if (html !== undefined || own.some((each) => each === file)) return;
  report(`Give html, or as the file ${own.join(' or ')}. Only code can open a feature's page.`);
};

export const widgetSchema = closedObject(
  { ...pageShape, input: literal.optional(), deliver: oneOf('delivery', ['chat']).optional() },
  hasPage,
);

/** Its `html` is no template, since data reaches a page only as its input. */
export const graphWidgetSchema = closedObject(
  { ...pageShape, input: valueTemplateSchema.optional() },
  hasPage,
);

/** Two people's data cannot be one answer. */
export const pageHasNoQuorum: ObjectRule = ({ widget, quorum }, report) => {
  if (widget && typeof quorum === 'number' && quorum > 1) {
    report("A page's answer is one person's, so it takes no quorum.", ['quorum']);
  }
};
