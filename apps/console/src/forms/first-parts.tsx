import { useState } from 'react';
import { whole } from '../ui/words';
import { pathOf, useForm } from './context';
import { isWithin } from './paths';
import { LinkButton } from './rows';
import type { Location } from './schema';

const PARTS_AT_A_TIME = 30;

/**
 * A list or an object can have thousands of parts, so only the first are drawn until more are asked
 * for. A part that has a fault is always drawn, and so is one that has been added.
 */
export function useFirstParts(at: Location, count: number) {
  const { faults, isReadOnly } = useForm();
  const [shownCount, setShownCount] = useState(PARTS_AT_A_TIME);
  const [addedCount, setAddedCount] = useState(0);
  // A read-only form has no buttons with which to ask for more.
  const hiddenCount = isReadOnly ? 0 : count - shownCount - addedCount;
  const hasFault = (name: string | number) =>
    faults.some(({ path }) => isWithin(path, pathOf([...at, name])));
  return {
    isDrawn: (index: number, name: string | number = index) =>
      index < shownCount || index >= shownCount + hiddenCount || hasFault(name),
    countAdded: () => setAddedCount(addedCount + 1),
    more: hiddenCount > 0 && (
      <LinkButton onClick={() => setShownCount(shownCount + PARTS_AT_A_TIME)}>
        Show more ({whole(hiddenCount)} left)
      </LinkButton>
    ),
  };
}
