import { Group, SegmentedControl, Stack, Text } from '@mantine/core';
import { fullNodeId, isFinal, type RunDocument } from '@penstock/api';
import { useQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import { useParams } from 'react-router';
import { useSearch } from '../data/search';
import { GraphView } from '../graph/graph-view';
import { pathOverlay } from '../graph/overlay';
import { Status } from '../ui/bits';
import { Page } from '../ui/page';
import { Loaded } from '../ui/states';
import { Steady } from '../ui/steady';
import { counted, shortId } from '../ui/words';
import { RunControls } from './controls';
import { useDefinitionOf } from './definitions';
import { DeadLetterPill } from './outcome';
import { RunOverview } from './overview';
import { liveRunQuery } from './queries';
import { RunRequests } from './requests';
import { useRows } from './rows';
import { StepDetails } from './step-details';
import { Waterfall } from './waterfall';

const VIEWS = [
  { value: '', label: 'Steps' },
  { value: 'graph', label: 'Graph' },
];

export function RunPage() {
  const { id = '' } = useParams();
  return (
    <Loaded query={useQuery(liveRunQuery(id))}>
      {(run) => <RunView key={run.id} run={run} />}
    </Loaded>
  );
}

function RunView({ run }: { run: RunDocument }) {
  const [search, setSearch] = useSearch();
  const definition = useDefinitionOf(run);
  const overlay = useMemo(() => pathOverlay(run.steps), [run.steps]);
  const tree = useRows(run);
  const chosen = tree.all.find(({ key }) => key === search('step'));
  const choose = (key: string) => setSearch({ step: key });
  const chooseNode = (fullId: string) => {
    const its = tree.all.filter(
      (row) => row.run === run && row.step && fullNodeId(row.step) === fullId,
    );
    choose((its.find(({ step }) => step?.status === 'FAILED') ?? its.at(-1))?.key ?? '');
  };
  const lastFailedStep = tree.all.findLast((row) => row.run === run && row.step?.error);

  const badges = (
    <>
      <Status {...run} />
      <DeadLetterPill run={run} />
    </>
  );
  return (
    <Page
      title={`${run.pipelineKey ?? 'Draft'} ${shortId(run.id)}`}
      parent={{ to: '/runs', label: 'Runs' }}
      badges={badges}
      actions={
        <Steady layout={`${isFinal(run.status)} ${run.status === 'PAUSED'} ${run.deadLetter}`}>
          <RunControls run={run} />
        </Steady>
      }
    >
      <div className="split">
        <div className="column">
          <Group className="toolbar" justify="space-between" pl="clamp(16px, 3vw, 28px)">
            <Text size="sm" c="dimmed">
              {counted(run.steps.length, 'step')}
              {run.children.length > 0 && `, and ${counted(run.children.length, 'child run')}`}
            </Text>
            {definition !== undefined && (
              <SegmentedControl
                size="xs"
                aria-label="View"
                data={VIEWS}
                value={search('view')}
                onChange={(view) => setSearch({ view })}
              />
            )}
          </Group>
          {search('view') === 'graph' && definition !== undefined ? (
            <GraphView definition={definition} overlay={overlay} onChoose={chooseNode} />
          ) : (
            <Waterfall tree={tree} chosen={chosen?.key ?? ''} onChoose={choose} />
          )}
        </div>
        <Stack className="panel" p="md" tabIndex={0} role="region" aria-label="Details">
          {run.kind === 'DURABLE' && <RunRequests run={run} />}
          {chosen?.step && chosen.run ? (
            <StepDetails
              run={chosen.run}
              step={chosen.step}
              title={chosen.title}
              onClose={() => choose('')}
            />
          ) : (
            <RunOverview
              run={chosen?.run ?? run}
              isChild={Boolean(chosen && chosen.run !== run)}
              onShowFailure={lastFailedStep && (() => choose(lastFailedStep.key))}
            />
          )}
        </Stack>
      </div>
    </Page>
  );
}
