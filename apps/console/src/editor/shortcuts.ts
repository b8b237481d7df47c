import { useHotkeys, useWindowEvent } from '@mantine/hooks';
import { objectsIn } from '@penstock/graph';
import { printJson, type Json } from '@penstock/json';
import { listOf, objectOf } from '../forms/schema';
import { readJson } from '../forms/typed-text';
import { NOTHING } from '../graph/elements';
import { excerpt, paste } from './edits';
import type { Workbench } from './workbench';

const WITH_THEIR_OWN_UNDO = ['INPUT', 'TEXTAREA'];

function pasteInto(bench: Workbench, copied: Json): void {
  const first = listOf(objectOf(bench.graph).nodes).length;
  const nodes = objectsIn(copied, 'nodes').map((_, index) => first + index);
  if (nodes.length === 0) return;
  bench.edit((graph, whole) => paste(graph, copied, whole));
  bench.show({ nodes, edges: [] });
}

export function duplicate(bench: Workbench): void {
  pasteInto(bench, excerpt(bench.graph, bench.selection.nodes));
}

/** The one node whose form is open stays chosen, so that the change can be seen there. */
export function undoOrRedo(bench: Workbench, way: 'undo' | 'redo'): void {
  bench.make(way);
  bench.select(({ nodes }) => (nodes.length === 1 ? { nodes, edges: [] } : NOTHING));
}

const isForText = ({ target }: Event) =>
  (target instanceof Element && target.closest('input, textarea')) || !getSelection()?.isCollapsed;

/** The clipboard holds nodes as a definition's JSON, so they can be pasted into another graph. */
export function useShortcuts(bench: Workbench, isReadOnly: boolean): void {
  const changing = (change: () => void) => () => isReadOnly || change();
  useHotkeys(
    [
      ['mod+z', changing(() => undoOrRedo(bench, 'undo'))],
      ['mod+shift+z', changing(() => undoOrRedo(bench, 'redo'))],
      ['mod+y', changing(() => undoOrRedo(bench, 'redo'))],
      ['mod+d', changing(() => duplicate(bench))],
    ],
    WITH_THEIR_OWN_UNDO,
  );

  function copy(event: ClipboardEvent): void {
    if (isForText(event) || bench.selection.nodes.length === 0) return;
    event.preventDefault();
    event.clipboardData?.setData(
      'text/plain',
      printJson(excerpt(bench.graph, bench.selection.nodes), 2),
    );
    if (event.type === 'cut' && !isReadOnly) bench.gestures.remove(bench.selection);
  }
  useWindowEvent('copy', copy);
  useWindowEvent('cut', copy);
  useWindowEvent('paste', (event: ClipboardEvent) => {
    if (isReadOnly || isForText(event)) return;
    pasteInto(bench, readJson(event.clipboardData?.getData('text/plain') ?? '').value ?? null);
  });
}
