import { Anchor, Group, NativeSelect, Text, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { RunService, SEARCH_STATUSES, timestampOf, type RunDocument } from '@penstock/api';
import { parseOwnJson } from '@penstock/json';
import { Activity, Search } from 'lucide-react';
import { useMemo } from 'react';
import { Link, Navigate } from 'react-router';
import { usePages } from '../data/calls';
import { useSearch } from '../data/search';
import { usePipeline, usePipelines } from '../pipelines/queries';
import { Nothing, RunLink, Status, Time } from '../ui/bits';
import { Body, Page } from '../ui/page';
import { Listing } from '../ui/table';
import { aboutRun, actorName, duration, spelledOut } from '../ui/words';
import { durationOf } from './queries';

const SEARCHES = [
  { value: '', label: 'Subject' },
  { value: 'correlation', label: 'Correlation id' },
];
const SPANS = [
  { value: '', label: 'Any time' },
  { value: '1', label: 'The last hour' },
  { value: '24', label: 'The last day' },
  { value: '168', label: 'The last week' },
];
const STATUSES = [
  { value: '', label: 'Any status' },
  ...SEARCH_STATUSES.map((value) => ({ value, label: spelledOut(value) })),
];

const RUN_ID = /^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}(?:-[\da-f]+){2}$/i;
/** On its own, or in a `traceparent`. */
const TRACE_ID = /^(?:00-)?([\da-f]{32})(?:-[\da-f]{16}-[\da-f]{2})?$/i;

function filterFor(text: string, by: string) {
  if (by) return { correlationId: text };
  const [, traceId] = TRACE_ID.exec(text) ?? [];
  if (traceId) return { traceId };
  const [, subjectType, subjectId = text] = /^([^:]+):(.+)$/.exec(text) ?? [];
  return { subjectType, subjectId };
}

export function RunsPage() {
  return (
    <Page title="Runs">
      <Runs />
    </Page>
  );
}

export function RunsTab() {
  return <Runs only={usePipeline().id} />;
}

function Runs({ only }: { only?: string }) {
  const [search, setSearch] = useSearch();
  const type = useDebouncedCallback((text: string) => setSearch({ q: text.trim() }), 250);
  const keys = usePipelines().data?.map(({ key }) => key) ?? [];
  const [text, hours] = [search('q'), Number(search('hours'))];
  const since = useMemo(
    () => (hours > 0 ? timestampOf(new Date(Date.now() - hours * 3_600_000)) : undefined),
    [hours],
  );
  const status = SEARCH_STATUSES.find((each) => each === search('status'));
  const runs = usePages({
    method: RunService.method.listRuns,
    input: {
      pipeline: only ?? search('pipeline'),
      statuses: status ? [status] : [],
      since,
      asJson: true,
      ...filterFor(text, search('by')),
    },
    itemsOf: ({ runsJson }) => runsJson.map((json) => parseOwnJson<RunDocument>(json)),
    isLive: true,
  });
  if (RUN_ID.test(text) && runs.data?.length === 0 && !search('by')) {
    return <Navigate to={`/runs/${text}`} replace />;
  }

  const choice = (name: string, label: string) => ({
    'aria-label': label,
    value: search(name),
    onChange: ({ target }: { target: { value: string } }) => setSearch({ [name]: target.value }),
  });
  const isFiltered = Boolean(text || hours || status || search('pipeline'));
  return (
    <Body>
      <Group gap="xs">
        <TextInput
          type="search"
          aria-label="Search runs"
          w={330}
          leftSection={<Search size={15} />}
          placeholder={search('by') ? 'A correlation id' : 'order:1042, a trace id or a run id'}
          defaultValue={text}
          onChange={({ target }) => type(target.value)}
        />
        <NativeSelect {...choice('by', 'Search by')} data={SEARCHES} />
        {!only && keys.length > 0 && (
          <NativeSelect
            {...choice('pipeline', 'Pipeline')}
            maw={220}
            data={[{ value: '', label: 'Any pipeline' }, ...keys]}
          />
        )}
        <NativeSelect {...choice('status', 'Status')} data={STATUSES} />
        <NativeSelect {...choice('hours', 'Time')} data={SPANS} />
      </Group>
      <Listing
        query={runs}
        keyOf={({ id }) => id}
        empty={
          isFiltered
            ? {
                icon: Search,
                title: 'No run matches',
                children: 'Ids must match in full. Try fewer filters.',
              }
            : {
                icon: Activity,
                title: 'No runs yet',
                children:
                  'They appear here as soon as a gate is called, an event comes or a run is started.',
              }
        }
        columns={{
          Status: (run) => <Status {...run} />,
          Run: (run) => <RunName run={run} />,
          About: (run) => aboutRun(run) || <Nothing />,
          Id: ({ id }) => <RunLink id={id} />,
          'Started by': ({ startedBy, kind }) =>
            kind === 'GATE' ? 'A gate call' : actorName(startedBy),
          Started: ({ startedAt }) => <Time at={startedAt} />,
          Took: (run) => <Took run={run} />,
        }}
      />
    </Body>
  );
}

function RunName({
  run: { id, pipelineKey, handler, reasons, lastFailure, summary },
}: {
  run: RunDocument;
}) {
  return (
    <>
      <Anchor component={Link} to={`/runs/${id}`} inherit fw={580} c="inherit">
        {pipelineKey}
        {handler && handler !== 'run' && `.${handler}`}
      </Anchor>
      <Text size="xs" c="dimmed" lineClamp={1}>
        {reasons.at(-1) ?? lastFailure ?? summary}
      </Text>
    </>
  );
}

function Took({ run }: { run: RunDocument }) {
  const ms = durationOf(run);
  if (ms === undefined) return <Nothing />;
  return <span className="figures">{ms === 0 ? '< 1 ms' : duration(ms)}</span>;
}
