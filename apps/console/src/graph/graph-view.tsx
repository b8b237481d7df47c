import { Anchor, Breadcrumbs, NativeSelect, Paper, Text } from '@mantine/core';
import { nestedGraphs } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { useCallback, useEffect, useMemo, useState } from 'react';
import { textOf } from '../forms/schema';
import { Canvas } from './canvas';
import { NOTHING } from './elements';
import { descend, modelOf, nodeAt, titleOf, type Definition, type Nesting } from './model';
import type { Overlay } from './overlay';

/** The way back out of a nested graph, and over to the other branches of a `parallel`. */
export function Trail({
  around,
  nesting,
  onGo,
}: {
  around: JsonObject[];
  nesting: Nesting;
  onGo: (nesting: Nesting) => void;
}) {
  const [node = 0, which = 0] = nesting.at(-1) ?? [];
  const branches = nestedGraphs(around.at(-1) ?? {}).flatMap(({ name }, index) =>
    name === undefined ? [] : { value: String(index), label: name || 'unnamed' },
  );
  if (around.length === 0) return null;
  const names = ['Whole graph', ...around.map(titleOf)];
  return (
    <Paper withBorder className="trail" px="sm" py={6}>
      <Breadcrumbs fz="sm">
        {names.map((name, depth) =>
          depth === around.length ? (
            <Text key={depth} size="sm" fw={560}>
              {name}
            </Text>
          ) : (
            <Anchor
              key={depth}
              component="button"
              size="sm"
              onClick={() => onGo(nesting.slice(0, depth))}
            >
              {name}
            </Anchor>
          ),
        )}
        {branches.length > 0 && (
          <NativeSelect
            aria-label="Branch"
            size="xs"
            data={branches}
            value={which}
            onChange={({ target }) => onGo([...nesting.slice(0, -1), [node, Number(target.value)]])}
          />
        )}
      </Breadcrumbs>
    </Paper>
  );
}

interface Props {
  definition: Definition;
  overlay?: Overlay;
  /** Is given the id that history has for the node. */
  onChoose?: (fullId: string) => void;
}

/** A graph that can be looked through, and not changed. */
export function GraphView({ definition, overlay, onChoose }: Props) {
  const [wanted, setNesting] = useState<Nesting>([]);
  const [selection, setSelection] = useState(NOTHING);
  const { graph, around, nesting, prefix } = descend(definition, wanted);
  const model = useMemo(() => modelOf(graph), [graph]);
  const open = useCallback((index: number) => {
    setNesting((now) => [...now, [index, 0]]);
    setSelection(NOTHING);
  }, []);

  const [chosen] = selection.nodes;
  useEffect(() => {
    if (chosen !== undefined) onChoose?.(prefix + textOf(nodeAt(graph, chosen).id));
  }, [chosen]);

  return (
    <div className="canvas">
      <Canvas
        model={model}
        prefix={prefix}
        overlay={overlay}
        selection={selection}
        onSelect={setSelection}
        onOpen={open}
      />
      <Trail
        around={around}
        nesting={nesting}
        onGo={(next) => {
          setNesting(next);
          setSelection(NOTHING);
        }}
      />
    </div>
  );
}
