import { standingOf, type Request } from '@penstock/api';
import { DENY } from '@penstock/graph';
import { Pill } from './bits';
import { toneOf } from './tones';

/** How a request stands. A denial is red, although it is an answer. */
export function Standing({ request }: { request: Request }) {
  const tone = request.answer?.actionId === DENY ? 'bad' : toneOf(request.status);
  return (
    <div className="standing" role="status">
      <Pill tone={tone}>{standingOf(request)}</Pill>
    </div>
  );
}
