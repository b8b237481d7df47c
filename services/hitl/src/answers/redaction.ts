import { requestOutcome, type Answer, type Request, type Vote } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import type { Redactor } from '@penstock/service-kit';
import type { Stored } from '../requests/store';

type Said = Pick<Vote | Answer, 'dataJson' | 'note'>;

/** The request with each vote's real data, which is what must be the same for two votes to agree. */
export function withRealData({ request, inside }: Stored, redactor: Redactor | undefined): Request {
  if (!redactor || !inside.sealedData) return request;
  const data = redactor.openJson<(string | null)[]>(inside.sealedData);
  const votes = request.votes.map((vote, index) => ({
    ...vote,
    dataJson: data[index] ?? undefined,
  }));
  return { ...request, votes };
}

/**
 * Gives the changes to store for a new vote. If its data has a value that the run redacts, that is
 * kept only sealed, for the later voters and for the run.
 */
export function keptChanges(
  stored: Stored,
  changes: Pick<Request, 'votes' | 'answer' | 'closedAt'>,
  redactor: Redactor | undefined,
): Partial<Pick<Request, 'votes' | 'answer'>> {
  const { votes, answer } = changes;
  for (const { dataJson } of redactor ? votes : []) {
    if (dataJson) redactor?.note(parseJson(dataJson));
  }
  if (!redactor?.values.length) return { votes, answer };

  stored.inside.sealedData = redactor.sealJson(votes.map(({ dataJson }) => dataJson ?? null));
  if (answer) {
    const closed = { ...stored.request, ...changes, status: 'ANSWERED' };
    stored.inside.sealedOutcome = redactor.sealJson(requestOutcome(closed));
  }
  const redacted = <T extends Said>(said: T): T => ({
    ...said,
    dataJson: said.dataJson && printJson(redactor.value(parseJson(said.dataJson))),
    note: redactor.text(said.note),
  });
  return { votes: votes.map(redacted), answer: answer && redacted(answer) };
}
