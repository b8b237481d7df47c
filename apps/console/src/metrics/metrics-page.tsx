import { useQuery } from '@connectrpc/connect-query';
import { Group, SegmentedControl } from '@mantine/core';
import { MetricsService, type GetRunSeriesResponse } from '@penstock/api';
import { keepPreviousData } from '@tanstack/react-query';
import { ChartSpline } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSearch } from '../data/search';
import { usePipeline, usePipelines } from '../pipelines/queries';
import { Muted, NameLink, pipelinePath } from '../ui/bits';
import { Body, Page, Section } from '../ui/page';
import { Empty, Loaded } from '../ui/states';
import { LongTable } from '../ui/table';
import { Breakdown } from './breakdown';
import { Charts, measureColumns } from './charts';

const REFRESH_MS = 15_000;
const DAY = { value: '', label: '24 hours', periods: 24, periodHours: 1 };
const SPANS = [
  DAY,
  { value: 'week', label: '7 days', periods: 42, periodHours: 4 },
  { value: 'month', label: '30 days', periods: 30, periodHours: 24 },
];

function useSeries(pipeline = '', runsPath = '/runs') {
  const [search, setSearch] = useSearch();
  const { value, periods, periodHours } =
    SPANS.find((each) => each.value === search('span')) ?? DAY;
  const query = useQuery(
    MetricsService.method.getRunSeries,
    { pipeline, periods, periodHours },
    { refetchInterval: REFRESH_MS, placeholderData: keepPreviousData },
  );
  const picker = (
    <SegmentedControl
      size="xs"
      aria-label="Time"
      data={SPANS}
      value={value}
      onChange={(span) => setSearch({ span })}
    />
  );
  const show = (rest: (series: GetRunSeriesResponse) => ReactNode) => (
    <Loaded query={query}>
      {(series) =>
        series.total?.runs?.count ? (
          <>
            <Charts series={series.total} runsPath={runsPath} />
            {rest(series)}
          </>
        ) : (
          <Empty icon={ChartSpline} title="No run has ended in this time">
            Choose a longer one, or come back once something has run.
          </Empty>
        )
      }
    </Loaded>
  );
  return { picker, show, readAt: query.dataUpdatedAt };
}

export function MetricsPage() {
  const { picker, show } = useSeries();
  const keys = new Map(usePipelines().data?.map(({ id, key }) => [id, key]));
  const nameOf = ({ pipelineId }: { pipelineId: string }) => {
    const key = keys.get(pipelineId);
    return key ? (
      <NameLink to={`${pipelinePath(key)}/metrics`}>{key}</NameLink>
    ) : (
      <Muted>A deleted or built-in pipeline</Muted>
    );
  };
  return (
    <Page title="Metrics" actions={picker}>
      <Body>
        {show(({ pipelines }) => (
          <Section title="By pipeline">
            <LongTable
              isSearchable={false}
              items={pipelines.toSorted(
                (left, right) => Number(right.runs?.count) - Number(left.runs?.count),
              )}
              keyOf={({ pipelineId }) => pipelineId}
              columns={{
                Pipeline: nameOf,
                ...measureColumns('Runs', ({ runs }: (typeof pipelines)[number]) => runs),
              }}
            />
          </Section>
        ))}
      </Body>
    </Page>
  );
}

export function MetricsTab() {
  const pipeline = usePipeline();
  const { picker, show, readAt } = useSeries(pipeline.id, `${pipelinePath(pipeline.key)}/runs`);
  return (
    <Body>
      <Group>{picker}</Group>
      {show(({ total }) => (
        <Breakdown pipeline={pipeline} since={total?.periods[0]?.start} readAt={readAt} />
      ))}
    </Body>
  );
}
