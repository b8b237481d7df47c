import type { Json } from '@penstock/json';
import { useReducer } from 'react';
import type { Definition } from '../graph/model';

const MOST_UNDOS = 200;
/** Keystrokes in one place are one change, unless there is a pause this long between them. */
const TYPING_MS = 1000;

/** A graph and its saved tests, which are edited and saved together. */
export interface Content {
  definition: Definition;
  tests: Json[];
}

interface History {
  past: Content[];
  present: Content;
  future: Content[];
  typing?: { place: string; at: number } | undefined;
}

export type Move =
  | 'undo'
  | 'redo'
  | { edit: (definition: Definition) => Definition; typing?: History['typing'] }
  /** Starts anew. */
  | { load: Content }
  | { replace: Partial<Content> };

function next(history: History, move: Move): History {
  const { past, present, future, typing } = history;
  if (move === 'undo') {
    const last = past.at(-1);
    return last
      ? { past: past.slice(0, -1), present: last, future: [present, ...future] }
      : history;
  }
  if (move === 'redo') {
    const [first, ...rest] = future;
    return first ? { past: [...past, present], present: first, future: rest } : history;
  }
  if ('load' in move) return { past: [], present: move.load, future: [] };
  if ('replace' in move) {
    return {
      past: [...past, present].slice(-MOST_UNDOS),
      present: { ...present, ...move.replace },
      future: [],
    };
  }
  const goesOn =
    typing && move.typing?.place === typing.place && move.typing.at - typing.at < TYPING_MS;
  return {
    past: goesOn ? past : [...past, present].slice(-MOST_UNDOS),
    present: { ...present, definition: move.edit(present.definition) },
    future: [],
    typing: move.typing,
  };
}

/** A definition that is being edited, with what it has been. */
export function useDraft(first: () => Content) {
  const [{ past, present, future }, make] = useReducer(next, undefined, () => ({
    past: [],
    present: first(),
    future: [],
  }));
  return { ...present, canUndo: past.length > 0, canRedo: future.length > 0, make };
}

export type Draft = ReturnType<typeof useDraft>;
