import type { EndHook } from '../../runs/ending/ending';
import { removalOfTurns } from '../../shared/egress/throttles';

/** A graph's run that is stopped while it waits for a connection holds up no other. */
export const giveUpTurns: EndHook = async ({ lastWrites }, ends) => {
  const stopped = ends.filter(
    ({ run, outcome }) => !run.spec.code && outcome.status !== 'SUCCEEDED',
  );
  if (stopped.length > 0) lastWrites.push(removalOfTurns(stopped.map(({ run }) => run.id)));
};
