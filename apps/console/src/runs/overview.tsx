import { useQuery } from '@connectrpc/connect-query';
import { Alert, Anchor, Button, Group, Progress, Stack, Text, Title } from '@mantine/core';
import { costInWords, PipelineService, TestService, type RunDocument } from '@penstock/api';
import { parseJson, printJson, type JsonObject } from '@penstock/json';
import { ExternalLink } from 'lucide-react';
import { Link } from 'react-router';
import { call } from '../data/calls';
import { shown } from '../forms/scalars';
import { listOf } from '../forms/schema';
import { useCan } from '../session/session';
import { pageSetting } from '../shell/page-settings';
import { SaveAsTest, withTest } from '../try/save-as-test';
import { confirmDone } from '../ui/action';
import { CopyIcon, Facts, pipelinePath, RunLink, Status, Time } from '../ui/bits';
import { JsonView } from '../ui/json-view';
import { aboutRun, actorName, duration } from '../ui/words';
import { Reasons, RunProducts } from './outcome';
import { durationOf } from './queries';

interface Props {
  run: RunDocument;
  isChild: boolean;
  onShowFailure: (() => void) | undefined;
}

export function RunOverview({ run, isChild, onShowFailure }: Props) {
  const can = useCan();
  const { id, pipelineKey, lastFailure, progress, summary, finishedAt } = run;
  const { data } = useQuery(
    PipelineService.method.getPipeline,
    { pipeline: pipelineKey ?? '' },
    {
      enabled: Boolean(pipelineKey) && !run.handler && can(PipelineService.method.getPipeline),
      retry: false,
    },
  );
  const isPlanned = Boolean(data?.pipeline?.code);
  const canTry =
    pipelineKey &&
    !run.handler &&
    !isPlanned &&
    can(TestService.method.testPipeline) &&
    can(PipelineService.method.getPipeline);
  return (
    <Stack flex="none">
      {isChild && (
        <Group justify="space-between">
          <Anchor component={Link} to={`/runs/${id}`} fw={590}>
            Open this child run
          </Anchor>
          <Status {...run} />
        </Group>
      )}
      <Reasons run={run}>
        {onShowFailure && !isChild && (
          <Button size="compact-sm" variant="default" mt="xs" onClick={onShowFailure}>
            Show the failed step
          </Button>
        )}
      </Reasons>
      {lastFailure && !finishedAt && (
        <Alert color="yellow" className="prose">
          {lastFailure}
        </Alert>
      )}
      {progress && !finishedAt && (
        <div>
          <Text size="sm" mb={4} className="prose">
            {[progress.stage, progress.message].filter(Boolean).join(': ')}
          </Text>
          {progress.percentage !== null && (
            <Progress value={progress.percentage} aria-label="Progress" />
          )}
        </div>
      )}
      {summary && (
        <Text size="sm" className="prose">
          {summary}
        </Text>
      )}
      <RunFacts run={run} />
      {canTry && run.finishedAt && can(PipelineService.method.updatePipeline) && (
        <SaveAsTest key={id} run={run} onSave={(test) => addTest(run.pipelineId ?? '', test)} />
      )}
      <div>
        <Group justify="space-between" mb={6}>
          <Title order={2} size="h3">
            Input
          </Title>
          {canTry && (
            <Anchor
              component={Link}
              to={`${pipelinePath(pipelineKey)}?panel=test&run=${id}`}
              size="sm"
            >
              Test the graph with it
            </Anchor>
          )}
        </Group>
        <JsonView value={run.input} label="Input" />
      </div>
      {finishedAt && (
        <div>
          <Title order={2} size="h3" mb={6}>
            Output
          </Title>
          <JsonView value={run.output} label="Output" />
        </div>
      )}
      <RunProducts run={run} />
    </Stack>
  );
}

async function addTest(id: string, test: JsonObject): Promise<void> {
  const { pipeline } = await call(PipelineService.method.getPipeline, { pipeline: id });
  const testsJson = printJson(withTest(listOf(parseJson(pipeline?.testsJson || '[]')), test));
  await call(PipelineService.method.updatePipeline, {
    pipeline: { id, etag: pipeline?.etag, testsJson },
    updateMask: { paths: ['tests_json'] },
  });
  confirmDone('Saved as a test.');
}

function RunFacts({ run }: { run: RunDocument }) {
  const { id, pipelineKey, version, traceId, cost, reruns } = run;
  const took = durationOf(run);
  const name = `${pipelineKey}, ${run.candidate ? `candidate ${run.candidateNumber}` : `version ${version}`}`;
  const pipeline = useCan()(PipelineService.method.getPipeline) ? (
    <Anchor component={Link} to={pipelinePath(pipelineKey ?? '')} inherit>
      {name}
    </Anchor>
  ) : (
    name
  );
  return (
    <Facts
      of={{
        Pipeline: pipelineKey && pipeline,
        Handler: run.handler,
        Key: run.targetKey,
        About: run.subject && aboutRun(run),
        'Correlation id': run.correlationId,
        Trigger: run.trigger && <code>{run.trigger}</code>,
        'Started by': run.parentId ? <RunLink id={run.parentId} /> : actorName(run.startedBy),
        'Paused by': run.pausedBy && actorName(run.pausedBy),
        ...Object.fromEntries(
          Object.entries(run.index ?? {}).map(([each, value]) => [
            `Indexed: ${each}`,
            shown(value),
          ]),
        ),
        Started: run.startedAt && <Time at={run.startedAt} />,
        Took: took && duration(took),
        Repeats: run.rerunOf && <RunLink id={run.rerunOf} />,
        'Repeated by':
          reruns.length > 0 &&
          reruns.map((each) => (
            <Group key={each.id} gap="xs">
              <RunLink id={each.id} />
              <Status {...each} />
            </Group>
          )),
        Cost:
          cost &&
          [
            costInWords(cost),
            ...cost.spend.map(
              (each) =>
                `${each.service}: ${costInWords({ totalUsd: each.costUsd, spend: [each] })}`,
            ),
          ].map((line, index) => (
            <Text key={index} inherit c={index ? 'dimmed' : undefined}>
              {line}
            </Text>
          )),
        Id: <Copyable text={id} what="run id" />,
        Trace: traceId && <Trace id={traceId} />,
      }}
    />
  );
}

function Copyable({ text, what }: { text: string; what: string }) {
  return (
    <Group gap={2} wrap="nowrap" my={-4}>
      <Text span truncate fz="xs" className="mono">
        {text}
      </Text>
      <CopyIcon text={text} what={what} />
    </Group>
  );
}

function Trace({ id }: { id: string }) {
  const url = pageSetting('trace-url').replaceAll('{traceId}', id);
  return (
    <>
      <Copyable text={id} what="trace id" />
      {url && (
        <Anchor href={url} target="_blank" rel="noreferrer" inherit>
          Open the trace <ExternalLink size={12} />
        </Anchor>
      )}
    </>
  );
}
