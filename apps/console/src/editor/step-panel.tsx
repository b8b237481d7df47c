import { Button, Group, Stack, Text, Title } from '@mantine/core';
import { MousePointerClick } from 'lucide-react';
import { useRef } from 'react';
import { listOf, objectOf } from '../forms/schema';
import { edgeName } from '../graph/elements';
import { Empty } from '../ui/states';
import { counted } from '../ui/words';
import { addNode, insertOnEdge } from './edits';
import { Inspector, type InspectorProps } from './inspector';
import { Palette } from './palette';
import { duplicate } from './shortcuts';

/** What is chosen on the canvas or, with nothing chosen, the steps that can be added. */
export function StepPanel(props: Omit<InspectorProps, 'chosen'>) {
  const { bench, isReadOnly } = props;
  const { model, selection, gestures } = bench;
  const nodes = model.nodes.filter(({ index }) => selection.nodes.includes(index));
  const [chosen] = nodes;
  const edge = model.edges.find(({ index }) => index === selection.edges[0]);
  const lastChosen = useRef<number>(undefined);
  if (chosen) lastChosen.current = chosen.index;

  if (chosen && nodes.length === 1) {
    return <Inspector key={`${bench.prefix} ${chosen.index}`} {...props} chosen={chosen} />;
  }
  if (isReadOnly) {
    return (
      <Empty icon={MousePointerClick} title="Choose a step">
        Its settings are shown here. Your role does not let you change them.
      </Empty>
    );
  }

  const removal = (
    <Button
      variant="default"
      size="compact-sm"
      flex="none"
      onClick={() => gestures.remove(selection)}
    >
      Delete
    </Button>
  );
  if (chosen) {
    return (
      <Group p="md" gap="xs">
        <Title order={2} flex={1}>
          {counted(nodes.length, 'step')}
        </Title>
        <Button variant="default" size="compact-sm" onClick={() => duplicate(bench)}>
          Duplicate
        </Button>
        {removal}
      </Group>
    );
  }

  function add(type: string): void {
    bench.edit((graph, whole) =>
      edge
        ? insertOnEdge(graph, edge.index, type, whole)
        : addNode(graph, type, lastChosen.current, whole),
    );
    bench.show({ nodes: [listOf(objectOf(bench.graph).nodes).length], edges: [] });
  }
  return (
    <Stack p={6} pt="md">
      <Group px={10} wrap="nowrap" align="flex-start">
        <div style={{ flex: 1 }}>
          <Title order={2}>{edge ? 'Insert a step' : 'Add a step'}</Title>
          <Text size="xs" c="dimmed">
            {edge
              ? `On the edge ${edgeName(edge)}`
              : 'Then drag an edge to it from a port of another.'}
          </Text>
        </div>
        {edge && removal}
      </Group>
      <Palette
        hasStart={Boolean(edge) || model.nodes.some(({ node }) => node.type === 'start')}
        onPick={add}
      />
    </Stack>
  );
}
