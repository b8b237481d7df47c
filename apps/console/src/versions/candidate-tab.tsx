import { useQuery } from '@connectrpc/connect-query';
import { Alert, Anchor, Divider, Group, Stack, Text, Title } from '@mantine/core';
import {
  PipelineService,
  RequestService,
  TestService,
  type Candidate,
  type Pipeline,
} from '@penstock/api';
import { parseJson } from '@penstock/json';
import { GitCompareArrows } from 'lucide-react';
import { useMemo } from 'react';
import { Link, useNavigate } from 'react-router';
import { LIVE_MS } from '../data/calls';
import { FormAction } from '../forms/form-action';
import { GraphView } from '../graph/graph-view';
import { usePipeline } from '../pipelines/queries';
import { useCan, useSession } from '../session/session';
import { Report } from '../try/backtest-report';
import { Action, confirmDone } from '../ui/action';
import { Byline, Facts, pipelinePath } from '../ui/bits';
import { Empty, Loaded } from '../ui/states';
import { actorName, whole } from '../ui/words';
import { Changes } from './changes';
import { compareGraphs } from './diff';

const { getCandidate, setCandidate, promoteCandidate, discardCandidate } = PipelineService.method;

export function CandidateTab() {
  const pipeline = usePipeline();
  const query = useQuery(
    getCandidate,
    { pipeline: pipeline.id },
    {
      enabled: pipeline.candidate !== undefined,
      select: ({ candidate }) => candidate,
      refetchInterval: 5 * LIVE_MS,
    },
  );
  if (!pipeline.candidate) {
    return (
      <Empty icon={GitCompareArrows} title="No candidate">
        A candidate is a change that is saved but not yet in force, so you can see what it would do
        to live runs. To make one, change the graph and choose Try as a candidate.
      </Empty>
    );
  }
  return (
    <Loaded query={query}>
      {(candidate) => <CandidateView pipeline={pipeline} candidate={candidate} />}
    </Loaded>
  );
}

function CandidateView({ pipeline, candidate }: { pipeline: Pipeline; candidate: Candidate }) {
  const {
    number,
    definitionJson,
    author,
    createdAt,
    percent: wanted,
    activePercent,
    approvedBy,
    reviewId,
    baseVersion,
  } = candidate;
  const definition = useMemo(() => parseJson(definitionJson), [definitionJson]);
  const diff = useMemo(
    () => compareGraphs(parseJson(pipeline.definitionJson), definition),
    [pipeline.definitionJson, definition],
  );
  const shadow = useQuery(
    TestService.method.getShadowReport,
    { pipeline: pipeline.id },
    { refetchInterval: LIVE_MS },
  ).data;
  const isOutdated = baseVersion !== pipeline.version;
  const canReadInbox = useCan()(RequestService.method.listRequests);
  return (
    <div className="split">
      <div className="column">
        <GraphView key={number} definition={diff.union} overlay={diff.overlay} />
      </div>
      <Stack className="panel" p="md" tabIndex={0} role="region" aria-label="The candidate">
        <div>
          <Title order={2}>Candidate {number}</Title>
          <Byline by={author} at={createdAt} />
        </div>
        {isOutdated && (
          <Alert color="yellow">
            It was made for version {baseVersion}, and version {pipeline.version} is in force now.
            Make the change again, or discard it.
          </Alert>
        )}
        {reviewId && (
          <Alert color="yellow">
            It waits for a review by a second person.{' '}
            {canReadInbox && (
              <Anchor component={Link} to="/inbox?view=open" inherit underline="always">
                Open the inbox
              </Anchor>
            )}
          </Alert>
        )}
        <Facts
          of={{
            Canary:
              activePercent > 0
                ? `${activePercent}% of subjects really get it`
                : 'Nobody gets it yet',
            'Once approved': wanted > activePercent && reviewId && `${wanted}% of subjects`,
            'Approved by': approvedBy && actorName(approvedBy),
          }}
        />
        <Controls pipeline={pipeline} candidate={candidate} isOutdated={isOutdated} />
        <Divider label={`Changes since version ${pipeline.version}`} labelPosition="left" />
        <Changes changes={diff.changes} />
        <Divider label="What it would have done to live runs" labelPosition="left" />
        {shadow?.sampled && (
          <Text size="sm" c="dimmed">
            There were too many runs to replay them all, so this is a sample from{' '}
            {whole(shadow.seen)}.
          </Text>
        )}
        {shadow?.report?.total ? (
          <Report report={shadow.report} definition={definition} />
        ) : (
          <Text size="sm" c="dimmed">
            No run has been replayed on it yet. New runs show here within a few seconds.
          </Text>
        )}
      </Stack>
    </div>
  );
}

function Controls({
  pipeline: { id: pipeline, key },
  candidate,
  isOutdated,
}: {
  pipeline: Pipeline;
  candidate: Candidate;
  isOutdated: boolean;
}) {
  const navigate = useNavigate();
  const { number, definitionJson, percent, reviewId, approvedBy, author } = candidate;
  const needsReviewer = reviewId && !approvedBy;
  const isOwn = useSession().standing.actor === author;
  return (
    <Group gap="xs">
      {!isOutdated && !(needsReviewer && isOwn) && (
        <Action
          variant="filled"
          method={promoteCandidate}
          input={{ pipeline, number }}
          warning={`It becomes the next version, and every new run uses it at once.${needsReviewer ? ' That counts as your review.' : ''}`}
          onDone={({ pipeline: saved }) => {
            confirmDone(`Promoted to version ${saved?.version}.`);
            return navigate(`${pipelinePath(key)}/versions`);
          }}
        >
          Promote
        </Action>
      )}
      {!isOutdated && (
        <FormAction
          look={{ variant: 'default' }}
          method={setCandidate}
          title="The canary's share"
          fields={{
            percent: {
              type: 'number',
              title: 'Percent of subjects',
              description: 'From 0 to 100. A subject always gets the same side.',
            },
          }}
          initial={{ percent }}
          request={(values) => ({ ...values, pipeline, definitionJson, expectedNumber: number })}
        >
          Set the share
        </FormAction>
      )}
      <Action
        method={discardCandidate}
        input={{ pipeline }}
        warning="Its shadow report goes with it, and every new run uses the version in force."
      >
        Discard
      </Action>
    </Group>
  );
}
