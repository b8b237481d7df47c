import { standingOf, type Request, type Vote } from '@penstock/api';
import { DENY } from '@penstock/graph';
import { Pill } from './bits';
import { toneOf } from './tones';
import { actorName } from './words';

/** How a request stands. A denial is red, although it is an answer. */
export function Standing({ request }: { request: Request }) {
  const tone = request.answer?.actionId === DENY ? 'bad' : toneOf(request.status);
  return (
    <div className="standing" role="status">
      <Pill tone={tone}>{standingOf(withKeyNames(request))}</Pill>
    </div>
  );
}

/** A vote keeps only the end of a key's id, and the console knows its name. */
export function withKeyNames(request: Request): Request {
  const named = (vote: Vote) =>
    vote.by.startsWith('key:') ? { ...vote, name: actorName(vote.by) } : vote;
  return { ...request, votes: request.votes.map(named), comments: request.comments.map(named) };
}
