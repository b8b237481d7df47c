import { Button, Popover, Stack, Text, UnstyledButton } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { JsonObject } from '@penstock/json';
import type { Violation } from '@penstock/validation';
import { CircleAlert, TriangleAlert } from 'lucide-react';
import { textOf } from '../forms/schema';
import { descend, nodeAt, titleOf, type Definition, type Nesting } from '../graph/model';
import type { Overlay } from '../graph/overlay';
import { stepTitlesIn, withStepTitles } from '../graph/step-names';
import { counted } from '../ui/words';
import type { Workbench } from './workbench';

const MOST_LISTED = 50;

/** The node or the edge that a fault's path names, and each node around it. */
function placeOf(path: string) {
  const inward = [
    ...path.matchAll(/nodes\[(\d+)\]\.config\.(?:branches\[(\d+)\]\.)?definition\./gy),
  ];
  const nesting: Nesting = inward.map(([, node, branch = 0]) => [Number(node), Number(branch)]);
  const [, member, index] =
    /^(nodes|edges)\[(\d+)\]/.exec(path.slice(inward.map(([text]) => text).join('').length)) ?? [];
  const own = (wanted: string) => (member === wanted ? [Number(index)] : []);
  return { nesting, nodes: own('nodes'), edges: own('edges') };
}

function stepAt(definition: Definition, path: string): JsonObject | undefined {
  const {
    nesting,
    nodes: [index],
  } = placeOf(path);
  return index === undefined ? undefined : nodeAt(descend(definition, nesting).graph, index);
}

/** Says a warning with its step's name, in the place of a path such as `nodes[2]`. */
export function withStepNames(warning: string, definition: Definition): string {
  const step = stepAt(definition, warning);
  if (!step) return warning;
  const [name, message] = [`"${titleOf(step)}"`, warning.replace(/^\S+: /, '')];
  const named = message.replace(`"${textOf(step.id)}"`, () => name);
  return named.includes(name) ? named : `${name}: ${named}`;
}

export function faultOverlay(definition: Definition, violations: Violation[]): Overlay {
  const counts = new Map<string, number>();
  for (const { path } of violations) {
    const { nesting, nodes } = placeOf(path);
    const way = [...nesting.map(([node]) => node), ...nodes];
    for (const [depth, index] of way.entries()) {
      const { graph, prefix } = descend(definition, nesting.slice(0, depth));
      const id = prefix + textOf(nodeAt(graph, index).id);
      counts.set(id, (counts.get(id) ?? 0) + 1);
    }
  }
  return {
    nodes: new Map(
      [...counts].map(([id, count]) => [id, { tone: 'bad', note: counted(count, 'fault') }]),
    ),
    edges: new Map(),
  };
}

/** All that is wrong with the draft. Choosing a line goes to its node. */
export function Faults({ bench }: { bench: Workbench }) {
  const [isOpen, list] = useDisclosure();
  const { violations, warnings } = bench.check;
  const isFaulty = violations.length > 0;
  const all = isFaulty
    ? violations
    : warnings.map((line) => ({ path: line, message: withStepNames(line, bench.checked) }));
  if (all.length === 0) return null;

  const titles = stepTitlesIn(bench.checked);
  const Icon = isFaulty ? CircleAlert : TriangleAlert;
  return (
    <Popover
      opened={isOpen}
      onDismiss={list.close}
      width={400}
      shadow="md"
      position="bottom-end"
      trapFocus
      returnFocus
    >
      <Popover.Target>
        <Button
          size="compact-sm"
          variant="subtle"
          c={isFaulty ? 'var(--bad)' : 'var(--warn)'}
          leftSection={<Icon size={15} />}
          onClick={list.toggle}
        >
          {counted(all.length, isFaulty ? 'fault' : 'warning')}
        </Button>
      </Popover.Target>
      <Popover.Dropdown p={6} mah={420} style={{ overflow: 'auto' }}>
        <Stack gap={0}>
          {all.slice(0, MOST_LISTED).map(({ path, message }, index) => {
            const { nesting, ...selection } = placeOf(path);
            const [node] = selection.nodes.map((each) =>
              nodeAt(descend(bench.checked, nesting).graph, each),
            );
            const member = /\.([a-z]\w*)$/i.exec(path)?.[1];
            return (
              <UnstyledButton
                key={index}
                className="choice"
                onClick={() => {
                  list.close();
                  bench.show(selection, nesting);
                }}
              >
                {node && isFaulty && (
                  <Text size="xs" c="dimmed">
                    {[titleOf(node), member].filter(Boolean).join(' · ')}
                  </Text>
                )}
                <Text size="sm" className="prose">
                  {isFaulty ? withStepTitles(message, titles) : message}
                </Text>
              </UnstyledButton>
            );
          })}
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}
