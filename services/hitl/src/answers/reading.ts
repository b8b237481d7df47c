import {
  choicesOf,
  invalidField,
  opensWidget,
  PERMISSIONS,
  type Answer,
  type Reply,
  type RequestSpec,
} from '@penstock/api';
import { APPROVE, closedObject, unknownName, type Limits } from '@penstock/graph';
import { parsePlain } from '@penstock/json';
import { checked } from '@penstock/service-kit';
import { z } from 'zod';
import { fitting } from './data-schema';
import { typedData } from './typed-data';

const LONGEST_NOTE = 1000;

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
  if (opensWidget(spec, action) && !dataJson) {
    throw invalidField('data', 'This action takes the data of its page.');
  }
  const data = dataJson && fitting(spec, dataJson, limits);
  if (opensWidget(spec, action) && spec.pageSubmitsAction) {
    const submitted = checked(verdictRule, { data: parsePlain(data) }).data;
    return readReply(spec, { action: submitted.verdict, note: submitted.note }, holdings, limits);
  }
  if (spec.kind === 'approval') return { actionId: action, note, dataJson: data };
  const approvedCapabilities = action === APPROVE ? granted(spec, data, holdings) : [];
  return { actionId: action, note, approvedCapabilities };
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
