import { timestampDate } from '@bufbuild/protobuf/wkt';
import { BarChart, LineChart } from '@mantine/charts';
import { NativeSelect, Paper, SimpleGrid, Title } from '@mantine/core';
import { isoOf, type Measure, type RunSeries } from '@penstock/api';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { Figure } from '../ui/bits';
import { duration, percent, whole } from '../ui/words';

const HOUR = new Intl.DateTimeFormat(undefined, {
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});
const DAY_AND_HOUR = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
});

const COMMON = {
  dataKey: 'time',
  h: 190,
  gridAxis: 'x',
  tickLine: 'none',
  strokeDasharray: '0',
  gridColor: 'var(--line)',
  textColor: 'var(--mantine-color-dimmed)',
  xAxisProps: { minTickGap: 36 },
} as const;
const LINES = {
  curveType: 'monotone',
  connectNulls: false,
  strokeWidth: 2,
  dotProps: { r: 2, strokeWidth: 0 },
} as const;

const rejectedShare = ({ count, rejected }: Measure) =>
  percent(count ? Number(rejected) / Number(count) : 0);

export function measureColumns<Item>(
  counted: string,
  measureOf: (item: Item) => Measure | undefined,
) {
  const column = (print: (measure: Measure) => string) => (item: Item) => {
    const measure = measureOf(item);
    return <span className="figures">{measure && print(measure)}</span>;
  };
  return {
    [counted]: column(({ count }) => whole(count)),
    Rejected: column(rejectedShare),
    Failed: column(({ failureRate }) => percent(failureRate)),
    Median: column(({ p50Ms }) => duration(p50Ms)),
    p95: column(({ p95Ms }) => duration(p95Ms)),
    p99: column(({ p99Ms }) => duration(p99Ms)),
  };
}

/** `runsPath` is that of the list which has the series' runs. */
export function Charts({
  series: { runs: total, periods },
  runsPath,
}: {
  series: RunSeries;
  runsPath: string;
}) {
  const navigate = useNavigate();
  const pathOfPeriod = (index: number) => {
    const [from = '', to = ''] = [index, index + 1].map(
      (each) => isoOf(periods[each]?.start) ?? '',
    );
    return `${runsPath}?${new URLSearchParams({ from, ...(to && { to }) })}`;
  };
  const format = periods.length === 24 ? HOUR : DAY_AND_HOUR;
  const data = periods.map(({ start, runs }, index) => {
    const [count = 0, rejected = 0, failed = 0] = [runs?.count, runs?.rejected, runs?.failed].map(
      Number,
    );
    // A period with no run has no rate and no latency, which is not the same as 0.
    const measured = count > 0 ? runs : undefined;
    return {
      path: pathOfPeriod(index),
      time: start && format.format(timestampDate(start)),
      others: count - rejected - failed,
      rejected,
      failed,
      rate: measured?.failureRate,
      p50: measured?.p50Ms,
      p95: measured?.p95Ms,
    };
  });
  if (!total) return null;
  return (
    <>
      <SimpleGrid cols={{ base: 2, md: 5 }}>
        <Figure label="Runs">{whole(total.count)}</Figure>
        <Figure label="Rejected">{rejectedShare(total)}</Figure>
        <Figure label="Failed">{percent(total.failureRate)}</Figure>
        <Figure label="Median latency">{duration(total.p50Ms)}</Figure>
        <Figure label="95th percentile">{duration(total.p95Ms)}</Figure>
      </SimpleGrid>
      <Chart title="Volume">
        <BarChart
          {...COMMON}
          data={data}
          type="stacked"
          withLegend
          valueFormatter={whole}
          maxBarWidth={28}
          barProps={{ cursor: 'pointer', onClick: ({ payload }) => void navigate(payload.path) }}
          yAxisProps={{ allowDecimals: false }}
          series={[
            { name: 'failed', label: 'Failed', color: 'var(--series-bad)' },
            { name: 'rejected', label: 'Rejected', color: 'var(--series-rejected)' },
            { name: 'others', label: 'Others', color: 'var(--series)' },
          ]}
        />
        <NativeSelect
          size="xs"
          w="fit-content"
          mt="xs"
          aria-label="Show the runs of a period"
          value=""
          onChange={({ target }) => void navigate(target.value)}
          data={[
            { value: '', label: 'Show the runs of…' },
            ...data.flatMap(({ time = '', rate, path }) =>
              rate === undefined ? [] : { value: path, label: time },
            ),
          ]}
        />
      </Chart>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Chart title="Failure rate">
          <LineChart
            {...COMMON}
            {...LINES}
            data={data}
            withLegend
            valueFormatter={percent}
            yAxisProps={{ domain: [0, data.some(({ rate = 0 }) => rate > 0.1) ? 1 : 0.1] }}
            series={[{ name: 'rate', label: 'Failed', color: 'var(--series-bad)' }]}
          />
        </Chart>
        <Chart title="Latency">
          <LineChart
            {...COMMON}
            {...LINES}
            data={data}
            withLegend
            valueFormatter={duration}
            series={[
              { name: 'p50', label: 'Median', color: 'var(--series)' },
              { name: 'p95', label: '95th percentile', color: 'var(--human)' },
            ]}
          />
        </Chart>
      </SimpleGrid>
    </>
  );
}

function Chart({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Paper component="section" aria-label={title} withBorder p="md" miw={0}>
      <Title order={2} mb={-24}>
        {title}
      </Title>
      {children}
    </Paper>
  );
}
