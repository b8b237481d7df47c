import { useWindowEvent } from '@mantine/hooks';
import { useBlocker } from 'react-router';
import { NOTHING_TO_LOSE } from '../data/search';
import { Question } from '../ui/question';

/** Asks before a draft is lost. */
export function LeavingGuard({ isChanged }: { isChanged: boolean }) {
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) =>
      isChanged &&
      nextLocation.state !== NOTHING_TO_LOSE &&
      currentLocation.pathname !== nextLocation.pathname,
  );
  useWindowEvent('beforeunload', (event) => isChanged && event.preventDefault());
  if (blocker.state !== 'blocked') return null;
  return (
    <Question
      title="Leave without saving?"
      yes="Leave"
      no="Keep editing"
      onYes={() => blocker.proceed()}
      onNo={() => blocker.reset()}
    >
      Your changes to this graph would be lost.
    </Question>
  );
}
