import { Anchor } from '@mantine/core';
import { useState } from 'react';
import { whole } from '../ui/words';
import { useFaultyPart } from './context';
import type { Location } from './schema';

const PARTS_AT_A_TIME = 30;

/**
 * A list or an object can have thousands of parts, so only the first are drawn until more are asked
 * for. A part that has been added is drawn too. So is one that has a fault, and it stays while the
 * person types the correction.
 */
export function useFirstParts(at: Location, count: number) {
  const hasFault = useFaultyPart(at);
  const [shownCount, setShownCount] = useState(PARTS_AT_A_TIME);
  const [addedCount, setAddedCount] = useState(0);
  const [faulty] = useState(() => new Set<number>());
  const hiddenCount = count - shownCount - addedCount;
  function isDrawn(index: number, name: string | number = index): boolean {
    if (index < shownCount || index >= shownCount + hiddenCount) return true;
    if (hasFault(name)) faulty.add(index);
    return faulty.has(index);
  }
  return {
    isDrawn,
    countAdded: () => setAddedCount(addedCount + 1),
    more: hiddenCount > 0 && (
      <ShowMore left={hiddenCount} onPress={() => setShownCount(shownCount + PARTS_AT_A_TIME)} />
    ),
  };
}

/** A read-only form is a disabled fieldset, in which a `button` element could not be pressed. */
function ShowMore({ left, onPress }: { left: number; onPress: () => void }) {
  return (
    <Anchor
      component="span"
      role="button"
      tabIndex={0}
      size="xs"
      w="fit-content"
      onClick={onPress}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' && event.key !== ' ') return;
        event.preventDefault();
        onPress();
      }}
    >
      Show more ({whole(left)} left)
    </Anchor>
  );
}
