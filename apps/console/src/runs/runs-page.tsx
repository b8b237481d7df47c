import { Text } from '@mantine/core';
import { isFinal, MAIN_HANDLER, RunService, type RunDocument } from '@penstock/api';
import { parseOwnJson } from '@penstock/json';
import { Activity, Search } from 'lucide-react';
import { usePages } from '../data/calls';
import { usePipeline } from '../pipelines/queries';
import { Clamped, NameLink, Nothing, RunLink, Status, Time } from '../ui/bits';
import { Body, Page } from '../ui/page';
import { Listing } from '../ui/table';
import { aboutRun, actorName, duration } from '../ui/words';
import { BulkActions } from './bulk-actions';
import { useRunFilter } from './filter';
import { DeadLetterPill, LastReason } from './outcome';
import { durationOf, useTestRun } from './queries';

const SHORT_ID = /^[\da-f]{8}$/i;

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
  const { filter, isFiltered, fields } = useRunFilter(only);
  const runs = usePages({
    method: RunService.method.listRuns,
    input: { ...filter, asJson: true },
    itemsOf: ({ runsJson }) => runsJson.map((json) => parseOwnJson<RunDocument>(json)),
    // Short ids are not indexed, so a search for one is too slow to repeat every two seconds.
    isLive: !SHORT_ID.test(filter.text),
  });
  const testRun = useTestRun(runs.data?.length === 0 ? filter.text : '');
  const hasLiveRuns = runs.data?.some(({ status }) => !isFinal(status)) ?? false;

  return (
    <Body>
      {fields}
      <BulkActions filter={filter} isOffered={hasLiveRuns && (isFiltered || only !== undefined)} />
      <Listing
        query={testRun ? { ...runs, data: [testRun] } : runs}
        keyOf={({ id }) => id}
        empty={
          isFiltered
            ? {
                icon: Search,
                title: 'No run matches',
                children: 'A search must match in full. Try fewer filters.',
              }
            : {
                icon: Activity,
                title: 'No runs yet',
                children:
                  'They appear here as soon as a gate is called, an event comes or a run is started.',
              }
        }
        columns={{
          Status: (run) =>
            run.deadLetter && run.deadLetter !== 'OPEN' ? (
              <DeadLetterPill run={run} />
            ) : (
              <Status {...run} />
            ),
          Run: (run) => <RunName run={run} />,
          About: (run) => <Clamped>{aboutRun(run)}</Clamped>,
          Id: ({ id }) => <RunLink id={id} />,
          'Started by': ({ startedBy, kind }) =>
            kind === 'DURABLE' ? (
              <Clamped>{actorName(startedBy)}</Clamped>
            ) : kind === 'GATE' ? (
              'A gate call'
            ) : (
              'A test'
            ),
          Started: ({ startedAt }) => <Time at={startedAt} />,
          Took: (run) => <Took run={run} />,
        }}
      />
    </Body>
  );
}

function RunName({ run }: { run: RunDocument }) {
  const { id, pipelineKey, handler, reasons, lastFailure, summary } = run;
  return (
    <>
      <NameLink to={`/runs/${id}`}>
        {pipelineKey ?? 'Draft'}
        {handler && handler !== MAIN_HANDLER && `.${handler}`}
      </NameLink>
      <Text size="xs" c="dimmed" lineClamp={1}>
        {reasons.length > 0 ? <LastReason run={run} /> : (lastFailure ?? summary)}
      </Text>
    </>
  );
}

function Took({ run }: { run: RunDocument }) {
  const ms = durationOf(run);
  if (ms === undefined) return <Nothing />;
  return <span className="figures">{ms === 0 ? '< 1 ms' : duration(ms)}</span>;
}
