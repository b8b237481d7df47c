import {
  choicesOf,
  invalidField,
  needsData,
  opensWidget,
  PERMISSIONS,
  type Answer,
  type Reply,
  type RequestSpec,
} from '@penstock/api';
import { APPROVE, DENY, isReviewPage, WIDGET_ACTION } from '@penstock/graph';
import { parsePlain } from '@penstock/json';
import { checked } from '@penstock/service-kit';
import { closedObject, unknownName, type Limits } from '@penstock/validation';
import { z } from 'zod';
import { fitting } from '../requests/data-schema';
import { typedData } from './typed-data';

const LONGEST_NOTE = 1000;
/** What a form gives when none of its fields is filled in. */
const NO_DATA = '{}';

const prose = (most: number) =>
  z
    .string()
    .default('')
    .transform((text) => text.replace(/\r\n?/g, '\n').trim().toWellFormed())
    .pipe(
      z
        .string()
        .max(most)
        .regex(/^[\P{Cc}\n\t]*$/u, 'This cannot hold a control character.'),
    );

const replyRule = z.object({
  action: z.string().default(''),
  note: prose(LONGEST_NOTE),
  dataJson: z.string().default(''),
  text: prose(10_000),
});

const subsetRule = z.object({
  data: closedObject({ approvedCapabilities: z.array(z.string()) }),
});

const verdictRule = z.object({
  data: z.object({ verdict: z.string().min(1), note: z.string().optional() }),
});

/** What someone could give away. */
export interface Holdings {
  permissions: readonly string[];
  capabilities: readonly string[];
}

type Reading = { comment: string } | Partial<Omit<Answer, '$typeName'>>;

/** Says what a reply means for a kind of request, or refuses it. */
export function readReply(
  spec: RequestSpec,
  given: Partial<Reply>,
  holdings: Holdings,
  limits: Limits,
): Reading {
  const { action, note, dataJson, text } = checked(replyRule, given);
  if (spec.kind === 'input') {
    if (action) throw invalidField('action', 'This request asks for data, and has no actions.');
    if (!dataJson && !text) throw invalidField('data', 'This is missing.');
    return { note, dataJson: fitting(spec, dataJson || typedData(spec.schemaJson, text), limits) };
  }

  const choices = choicesOf(spec).map(({ id }) => id);
  if (action && !choices.includes(action)) {
    throw invalidField('action', unknownName('action', action, choices));
  }
  if (!action && !text) throw invalidField('action', 'Choose an action, or give a text.');
  if (action && text) throw invalidField('text', 'With an action, say this in the note.');
  if (dataJson && (!action || spec.kind === 'question')) {
    throw invalidField('data', 'Only the action of an approval or a grant takes data.');
  }

  if (spec.kind === 'question') return { note, text: action || text };
  if (!action) {
    const isComment = spec.commentsOnly || Math.max(spec.quorum ?? 1, spec.denyQuorum ?? 1) > 1;
    return isComment ? { comment: text.slice(0, LONGEST_NOTE).toWellFormed() } : { note, text };
  }
  if (spec.kind === 'grant') {
    const data = dataJson && fitting(spec, dataJson, limits);
    const approvedCapabilities = action === APPROVE ? granted(spec, data, holdings) : [];
    return { actionId: action, note, approvedCapabilities };
  }
  if (opensWidget(spec, action)) return readPage(spec, { note, dataJson }, holdings, limits);
  const data = needsData(spec, action) ? dataJson || NO_DATA : dataJson;
  const isBare = !data || (action === DENY && data === NO_DATA);
  return { actionId: action, note, dataJson: isBare ? '' : fitting(spec, data, limits) };
}

/** Says what the submit of an approval's page means. */
function readPage(
  spec: RequestSpec,
  { note, dataJson }: Pick<Reply, 'note' | 'dataJson'>,
  holdings: Holdings,
  limits: Limits,
): Reading {
  if (!dataJson) throw invalidField('data', 'This action takes the data of its page.');
  // A denial need not fit the schema.
  const unchecked = fitting({ ...spec, schemaJson: '' }, dataJson, limits);
  const page = { data: parsePlain(unchecked) };
  const submitted = spec.pageSubmitsAction
    ? checked(verdictRule, page).data
    : isReviewPage(spec.widget) && verdictRule.safeParse(page).data?.data;
  if (submitted && submitted.verdict === DENY) {
    const why = checked(replyRule, { note: submitted.note || note }).note;
    return { actionId: DENY, note: why, dataJson: spec.pageSubmitsAction ? '' : unchecked };
  }
  const data = fitting(spec, dataJson, limits);
  return submitted && spec.pageSubmitsAction
    ? readReply(spec, { action: submitted.verdict, note: submitted.note }, holdings, limits)
    : { actionId: WIDGET_ACTION, note, dataJson: data };
}

/** Never more than was asked for, or than the person holds. */
function granted({ capabilities: asked }: RequestSpec, dataJson: string, holdings: Holdings) {
  const chosen = dataJson
    ? checked(subsetRule, { data: parsePlain(dataJson) }).data.approvedCapabilities
    : asked;
  return asked.filter((each) => chosen.includes(each) && holds(holdings, each));
}

/** An admin could give themselves any capability, but no permission beyond their own. */
export function holds({ permissions, capabilities }: Holdings, name: string): boolean {
  if (PERMISSIONS.some((permission) => permission === name)) return permissions.includes(name);
  return capabilities.includes(name) || permissions.includes('org:admin');
}
