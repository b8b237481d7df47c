import { Button } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { unreachableNodes } from '@penstock/graph';
import { useState } from 'react';
import { titleOf, type Definition } from '../graph/model';
import { Question } from '../ui/question';
import { firstFew } from '../ui/words';
import type { Workbench } from './workbench';

interface Props {
  bench: Workbench;
  /** The definition that is in force. */
  saved: Definition;
  isSound: boolean;
  isChanged: boolean;
  isSaving: boolean;
  onSave: () => void;
  onSaveCandidate: (() => void) | undefined;
}

/** A save that would cut steps off from the rest asks first. */
export function SaveButtons({
  bench,
  saved,
  isSound,
  isChanged,
  isSaving,
  onSave,
  onSaveCandidate,
}: Props) {
  const [asked, setAsked] = useState<{ names: string[]; save: () => void }>();
  function start(save: () => void): void {
    const before = new Set(unreachableNodes(saved ?? null).map(({ id }) => id));
    const names = unreachableNodes(bench.definition ?? null)
      .filter(({ id }) => !before.has(id))
      .map((step) => `"${titleOf(step)}"`);
    if (names.length > 0) setAsked({ names, save });
    else save();
  }
  useHotkeys([['mod+s', () => isSound && !isSaving && start(onSave)]], []);

  return (
    <>
      {onSaveCandidate && (
        <Button
          size="xs"
          fz="sm"
          ml={6}
          variant="default"
          disabled={!isSound || isSaving}
          onClick={() => start(onSaveCandidate)}
        >
          Try as a candidate
        </Button>
      )}
      <Button
        size="xs"
        fz="sm"
        ml={6}
        variant={isChanged ? 'filled' : 'default'}
        disabled={!isSound}
        loading={isSaving}
        onClick={() => start(onSave)}
      >
        Save
      </Button>
      {asked && (
        <Question
          title="Save with steps that never run?"
          yes="Save anyway"
          no="Keep editing"
          onNo={() => setAsked(undefined)}
          onYes={() => {
            setAsked(undefined);
            asked.save();
          }}
        >
          Nothing leads to {new Intl.ListFormat('en').format(firstFew(asked.names))}, so no run
          would come there.
        </Question>
      )}
    </>
  );
}
