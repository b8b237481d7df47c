import { DENY } from '@penstock/graph';
import { differences, parseJson, type Json } from '@penstock/json';
import type { Request, Vote } from './gen/penstock/hitl/v1/requests_pb';

/** Said wherever a later voter can give data. */
export const SAME_DATA_RULE = 'Only answers with the same data count together.';

/** The order of an object's members, and the way in which a number is written, make no difference. */
export function isSameData(one: Json | undefined, other: Json | undefined): boolean {
  return differences(one, other).next().done === true;
}

/**
 * Whether a vote counts toward an answer, for which it needs the same action and the same data.
 * Denials count together whatever their data. So does a stored vote whose data was never recorded.
 */
export function agrees(vote: Vote, answer: Pick<Vote, 'actionId' | 'dataJson'>): boolean {
  if (vote.actionId !== answer.actionId) return false;
  if (vote.actionId === DENY || vote.dataJson === undefined) return true;
  return isSameData(dataIn(vote), dataIn(answer));
}

/** The data that a later voter can agree to: the first vote for each action and data, in order. */
export function proposedData({ votes }: Request): Vote[] {
  const withData = votes.filter(({ actionId, dataJson }) => dataJson && actionId !== DENY);
  return withData.filter((vote) => withData.find((each) => agrees(each, vote)) === vote);
}

/** How many votes the answer has that is nearest to the quorum. Denials have a quorum of their own. */
export function mostInAgreement({ votes }: Request): number {
  const others = votes.filter(({ actionId }) => actionId !== DENY);
  const counts = others.map((answer) => others.filter((vote) => agrees(vote, answer)).length);
  return Math.max(0, ...counts);
}

/** The JSON to show with a vote. It is empty without a quorum, where the answer has the same data. */
export function voteData({ spec }: Request, { dataJson = '' }: Vote): string {
  return (spec?.quorum ?? 1) > 1 ? dataJson : '';
}

function dataIn({ dataJson }: Pick<Vote, 'dataJson'>): Json | undefined {
  return dataJson ? parseJson(dataJson) : undefined;
}
