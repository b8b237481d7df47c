import { Button } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { useState } from 'react';
import type { Definition } from '../graph/model';
import { Question } from '../ui/question';
import { checkDraft } from './check';
import { unreachableIn } from './faults';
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
    const [now, before] = [bench.definition, saved].map((each) =>
      unreachableIn(each, checkDraft(each).warnings),
    );
    const names = [...(now ?? [])].flatMap(([id, name]) => (before?.has(id) ? [] : `"${name}"`));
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
          Nothing leads to {new Intl.ListFormat('en').format(asked.names)}, so no run would come
          there.
        </Question>
      )}
    </>
  );
}
