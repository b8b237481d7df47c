import { useQuery } from '@connectrpc/connect-query';
import { Alert, Anchor, Button, Group, Paper, SimpleGrid, Text, TextInput } from '@mantine/core';
import { MetricsService, PipelineService, type Pipeline, type RunSeries } from '@penstock/api';
import { CodeXml, Plus, Search, Workflow } from 'lucide-react';
import { Link } from 'react-router';
import { useAll } from '../data/calls';
import { useSearch } from '../data/search';
import { useCan } from '../session/session';
import { NameLink, Nothing, pipelinePath } from '../ui/bits';
import { Body, Page, Section } from '../ui/page';
import { Listing } from '../ui/table';
import { duration, percent, whole } from '../ui/words';
import { EXAMPLES } from './examples';
import { usePipelines } from './queries';
import { PipelineState } from './state';

const { createPipeline, listCodeProblems } = PipelineService.method;

const REFRESH_MS = 15_000;

const triggersOf = ({ trigger, code }: Pipeline) => code?.triggers ?? [trigger];

export function PipelinesPage() {
  const [search, setSearch] = useSearch();
  const pipelines = usePipelines();
  const all = pipelines.data ?? [];
  const series = useQuery(
    MetricsService.method.getRunSeries,
    {},
    { refetchInterval: REFRESH_MS },
  ).data;
  const seriesOf = ({ id }: Pipeline) =>
    series?.pipelines.find(({ pipelineId }) => pipelineId === id);
  const measured =
    (print: (runs: NonNullable<RunSeries['runs']>) => string) => (pipeline: Pipeline) => {
      const runs = seriesOf(pipeline)?.runs;
      return runs ? <span className="figures">{print(runs)}</span> : <Nothing />;
    };

  const words = search('q').trim().toLowerCase();
  const matches = pipelines.data?.filter((each) =>
    [each.key, each.name, ...triggersOf(each)].some((text) => text.toLowerCase().includes(words)),
  );
  const create = useCan()(createPipeline) && (
    <Button component={Link} to="/new-pipeline" leftSection={<Plus size={16} />}>
      New graph
    </Button>
  );
  const empty =
    all.length > 0
      ? {
          icon: Search,
          title: 'No pipeline matches',
          children: 'Search for part of a name, a key or a trigger.',
        }
      : {
          icon: Workflow,
          title: 'No pipelines yet',
          children: create
            ? 'Draw a graph here, or write one in TypeScript with "penstock init".'
            : 'Someone with the role editor can create one.',
          action: create,
        };

  return (
    <Page title="Pipelines" actions={all.length > 0 && create}>
      <Body>
        <CodeProblems />
        {all.length > 0 && (
          <TextInput
            type="search"
            aria-label="Search pipelines"
            placeholder="Search by name or trigger"
            maw={340}
            leftSection={<Search size={15} />}
            defaultValue={search('q')}
            onChange={({ target }) => setSearch({ q: target.value })}
          />
        )}
        <Listing
          query={{ ...pipelines, data: matches }}
          keyOf={({ id }) => id}
          empty={empty}
          isSearchable={false}
          columns={{
            Pipeline: (each) => <Name pipeline={each} />,
            Trigger: (each) =>
              triggersOf(each).length > 0 ? (
                <code>{triggersOf(each).join(', ')}</code>
              ) : (
                <Nothing />
              ),
            State: (each) => <PipelineState pipeline={each} all={all} />,
            'Last 24 hours': (each) => <Outcomes series={seriesOf(each)} />,
            Runs: measured(({ count }) => whole(count)),
            Failed: measured(({ failureRate }) => percent(failureRate)),
            'Latency, p95': measured(({ p95Ms }) => duration(p95Ms)),
          }}
        />
        {pipelines.data?.length === 0 && create && <Examples />}
      </Body>
    </Page>
  );
}

function Examples() {
  return (
    <Section title="Or start from an example">
      <SimpleGrid cols={{ base: 1, sm: 3 }}>
        {EXAMPLES.map(({ key, name, about }) => (
          <Paper key={key} withBorder p="md">
            <Anchor component={Link} to={`/new-pipeline?example=${key}`} fw={580}>
              {name}
            </Anchor>
            <Text size="sm" c="dimmed">
              {about}
            </Text>
          </Paper>
        ))}
      </SimpleGrid>
    </Section>
  );
}

function Name({ pipeline: { key, name, code, version, candidate } }: { pipeline: Pipeline }) {
  return (
    <Group gap="sm" wrap="nowrap" className="roomy">
      <span className="tile" data-tone={code ? 'human' : 'accent'}>
        {code ? <CodeXml size={16} /> : <Workflow size={16} />}
      </span>
      <div>
        <NameLink to={pipelinePath(key)}>{name || key}</NameLink>
        <Text size="xs" c="dimmed">
          {[
            name && name !== key && key,
            code ? 'Code' : 'Graph',
            `v${version}`,
            candidate && 'has a candidate',
          ]
            .filter(Boolean)
            .join(' · ')}
        </Text>
        {code?.cause && (
          <Text size="xs" c="var(--bad)" className="prose">
            {code.cause}
          </Text>
        )}
      </div>
    </Group>
  );
}

/** A bar for each hour, with its failures at the foot. */
function Outcomes({ series }: { series: RunSeries | undefined }) {
  if (!series) return <Nothing />;
  const hours = series.periods.map(({ runs }) => ({
    count: Number(runs?.count),
    failed: Number(runs?.failed),
  }));
  const most = Math.max(...hours.map(({ count }) => count));
  const height = (count: number) => (count === 0 ? 0 : Math.max(2, (24 * count) / most));
  return (
    <svg
      width={hours.length * 5}
      height={24}
      role="img"
      aria-label={`${series.runs?.count} runs, of which ${series.runs?.failed} failed`}
      style={{ display: 'block' }}
    >
      {hours.map(({ count, failed }, hour) => (
        <g key={hour} transform={`translate(${hour * 5} 24) scale(1 -1)`}>
          <rect
            width={3.5}
            height={height(count) || 1}
            rx={1}
            fill={count ? 'var(--series)' : 'var(--line)'}
          />
          <rect width={3.5} height={height(failed)} rx={1} fill="var(--series-bad)" />
        </g>
      ))}
    </svg>
  );
}

function CodeProblems() {
  const { data: faults = [] } = useAll({
    method: listCodeProblems,
    input: {},
    itemsOf: ({ problems }) => problems.filter(({ warning }) => !warning),
  });
  if (faults.length === 0) return null;
  return (
    <Alert color="red" title="Some code did not load" className="prose">
      {faults.map(({ file, line, message }, index) => (
        <div key={index}>
          <code>{line ? `${file}:${line}` : file}</code> {message}
        </div>
      ))}
    </Alert>
  );
}
