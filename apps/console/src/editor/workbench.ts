import { useDeferredValue, useMemo, useState } from 'react';
import { useSearch } from '../data/search';
import type { Gestures } from '../graph/canvas';
import { NOTHING, type Selection } from '../graph/elements';
import { descend, modelOf, type Definition, type Nesting } from '../graph/model';
import { connect, editAt, move, remove } from './edits';
import type { Draft } from './history';
import { useCheck } from './use-check';

/** What the parts of the editor share: the graph that is open, what is chosen in it, and its faults. */
export function useWorkbench(draft: Draft, gate: boolean) {
  const { definition, make } = draft;
  const [wanted, setNesting] = useState<Nesting>([]);
  const [selection, select] = useState(NOTHING);
  const [search, setSearch] = useSearch();
  const { graph, around, at, nesting, prefix } = useMemo(
    () => descend(definition, wanted),
    [definition, wanted],
  );
  const model = useMemo(() => modelOf(graph), [graph]);
  // A keystroke is drawn first, and checked after.
  const settled = useDeferredValue(definition);
  const { check, checked, isChecking } = useCheck(settled, gate);

  const actions = useMemo(() => {
    /** Changes with the same `place` that follow each other quickly are undone together. */
    const edit = (change: (graph: Definition, whole: Definition) => Definition, place?: string) =>
      make({
        edit: (whole) => editAt(whole, nesting, (open) => change(open, whole)),
        typing: place === undefined ? undefined : { place, at: performance.now() },
      });
    const show = (chosen: Selection, inside: Nesting = nesting) => {
      setNesting(inside);
      select(chosen);
      setSearch({ panel: '' });
    };
    const gestures: Gestures = {
      move: (places) => edit((now) => move(now, places)),
      connect: (from, port, to) => edit((now) => connect(now, from, port, to)),
      insertOn: (edge) => show({ nodes: [], edges: [edge] }),
      remove(doomed) {
        edit((now) => remove(now, doomed));
        select(NOTHING);
      },
    };
    return {
      edit,
      show,
      gestures,
      open: (index: number, which = 0) => show(NOTHING, [...nesting, [index, which]]),
    };
  }, [make, nesting.join()]);

  return {
    ...draft,
    ...actions,
    graph,
    around,
    at,
    nesting,
    prefix,
    model,
    settled,
    check,
    /** The draft that `check` is about, which can be behind `settled`. */
    checked,
    isChecking,
    selection,
    select,
    panel: search('panel') || 'step',
    showPanel: (name: string | null) => setSearch({ panel: name === 'step' ? '' : (name ?? '') }),
  };
}

export type Workbench = ReturnType<typeof useWorkbench>;
