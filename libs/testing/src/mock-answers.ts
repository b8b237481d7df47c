import { DENY, isReviewPage, WIDGET_ACTION, withDefaults } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';
import type { MockAnswer } from './mock-options';

/** The options of a request that bear on its answer. */
export interface MockQuestion {
  inputSchema?: Json;
  responseSchema?: Json;
  widget?: { file?: string };
}

type Given = Exclude<MockAnswer, string>;

/** An answer as Penstock records it: its data has defaults, and the review page's Deny is a denial. */
export function asRecorded(answer: Given, question: MockQuestion = {}): Given {
  const { actionId, data } = answer;
  const { inputSchema, responseSchema, widget } = question;
  const isFromReview = actionId === WIDGET_ACTION && isReviewPage(widget);
  if (isFromReview && isJsonObject(data) && data.verdict === DENY) {
    return { ...(typeof data.note === 'string' && { note: data.note }), ...answer, actionId: DENY };
  }
  const hasForm = responseSchema && !widget && actionId !== undefined && actionId !== DENY;
  const given = data ?? (hasForm ? {} : undefined);
  if (!isJsonObject(given)) return answer;
  return { ...answer, data: withDefaults(inputSchema ?? responseSchema, given) };
}
