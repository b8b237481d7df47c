import { NativeSelect, SegmentedControl } from '@mantine/core';
import type { Measure, Pipeline, StepMetrics, VersionMetrics } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { useMemo } from 'react';
import { useSearch } from '../data/search';
import { GraphView } from '../graph/graph-view';
import type { Overlay } from '../graph/overlay';
import { stepTitlesIn } from '../graph/step-names';
import { useVersion } from '../pipelines/queries';
import { Section } from '../ui/page';
import { LongTable } from '../ui/table';
import type { Tone } from '../ui/tones';
import { duration, percent, whole } from '../ui/words';
import { measureColumns } from './charts';

interface Heat {
  value: string;
  label: string;
  tone: Tone;
  read: (measure: Measure) => number;
  print: (amount: number) => string;
}

const VOLUME: Heat = {
  value: '',
  label: 'Volume',
  tone: 'accent',
  read: ({ count }) => Number(count),
  print: whole,
};
const HEATS: Heat[] = [
  VOLUME,
  {
    value: 'failures',
    label: 'Failures',
    tone: 'bad',
    read: ({ failureRate }) => failureRate,
    print: percent,
  },
  {
    value: 'latency',
    label: 'Latency',
    tone: 'warn',
    read: ({ p95Ms }) => p95Ms,
    print: (ms) => `p95 ${duration(ms)}`,
  },
];

function overlayOf(steps: StepMetrics[], { tone, read, print }: Heat): Overlay {
  const amounts = steps.flatMap(({ nodeId, measure }) =>
    measure && read(measure) > 0 ? [[nodeId, read(measure)] as const] : [],
  );
  const most = Math.max(...amounts.map(([, amount]) => amount));
  return {
    nodes: new Map(
      amounts.map(([id, amount]) => [id, { tone, note: print(amount), heat: amount / most }]),
    ),
    edges: new Map(),
  };
}

/** Each step's measure, on the graph and in a table. Code has only the table. */
export function StepHeat({
  pipeline,
  versions,
}: {
  pipeline: Pipeline;
  versions: VersionMetrics[];
}) {
  const [search, setSearch] = useSearch();
  const { version = 0, steps } =
    versions.find((each) => String(each.version) === search('version')) ?? versions[0] ?? {};
  const heat = HEATS.find(({ value }) => value === search('heat')) ?? VOLUME;
  const definitionJson = useVersion(pipeline.code ? '' : pipeline.id, version).data?.definitionJson;
  const definition = useMemo(() => definitionJson && parseJson(definitionJson), [definitionJson]);
  const overlay = useMemo(() => overlayOf(steps ?? [], heat), [steps, heat]);
  const titles = useMemo(() => stepTitlesIn(definition), [definition]);
  if (!steps?.length) return null;
  const places = new Map([...titles.keys()].map((id, place) => [id, place]));
  const placeOf = ({ nodeId }: StepMetrics) => places.get(nodeId) ?? places.size;

  const choices = (
    <>
      {versions.length > 1 && (
        <NativeSelect
          size="xs"
          aria-label="Version"
          data={versions.map((each) => ({
            value: String(each.version),
            label: `Version ${each.version}`,
          }))}
          value={version}
          onChange={({ target }) => setSearch({ version: target.value })}
        />
      )}
      {definition && (
        <SegmentedControl
          size="xs"
          aria-label="Heat"
          data={HEATS}
          value={heat.value}
          onChange={(value) => setSearch({ heat: value })}
        />
      )}
    </>
  );
  return (
    <Section title="By step" actions={choices}>
      {definition && (
        <div className="framed" style={{ height: 560 }}>
          <GraphView key={version} definition={definition} overlay={overlay} />
        </div>
      )}
      <LongTable
        isSearchable={false}
        items={steps.toSorted((left, right) => placeOf(left) - placeOf(right))}
        keyOf={({ nodeId }) => nodeId}
        columns={{
          Step: ({ nodeId }) => titles.get(nodeId) ?? nodeId,
          ...measureColumns('Times', ({ measure }: StepMetrics) => measure),
        }}
      />
    </Section>
  );
}
