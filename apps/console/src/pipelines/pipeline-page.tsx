import { useQuery } from '@connectrpc/connect-query';
import { Code } from '@mantine/core';
import {
  concurrencyDocument,
  DurableRunService,
  PipelineService,
  type Pipeline,
} from '@penstock/api';
import { Outlet, useNavigate, useParams } from 'react-router';
import { NOTHING_TO_LOSE } from '../data/search';
import { FormAction } from '../forms/form-action';
import type { Schema } from '../forms/schema';
import { useCan } from '../session/session';
import { Action, warn } from '../ui/action';
import { pipelinePath } from '../ui/bits';
import { Page } from '../ui/page';
import { Loaded } from '../ui/states';
import { usePipelines } from './queries';
import { PipelineState } from './state';

const { getPipeline, updatePipeline, deletePipeline } = PipelineService.method;

const OF_GRAPH: Record<string, Schema> = {
  name: { type: 'string' },
  trigger: {
    type: 'string',
    description: 'Of the enabled graphs on a trigger, the one with the smallest key runs.',
  },
  gate: {
    type: 'boolean',
    description:
      'Callers wait for its answer, so it cannot have the steps that are for durable runs.',
  },
};

const CONCURRENCY: Schema = {
  type: 'object',
  description: 'How many durable runs may be under way at once. Leave it empty for no limit.',
  properties: {
    limit: { type: 'integer' },
    keyFrom: { type: 'string', title: 'For each value of', examples: ['order.id'] },
  },
};

const INDEX: Schema = {
  type: 'object',
  title: 'Indexed values',
  description:
    'Values of the input that runs can be searched by, such as customer for order.customer.id.',
  additionalProperties: { type: 'string' },
};

export function PipelinePage() {
  const { key = '' } = useParams();
  const query = useQuery(getPipeline, { pipeline: key }, { select: ({ pipeline }) => pipeline });
  return (
    <Loaded query={query}>{(pipeline) => <Frame key={pipeline.id} pipeline={pipeline} />}</Loaded>
  );
}

function Frame({ pipeline }: { pipeline: Pipeline }) {
  const { key, name, trigger, code } = pipeline;
  const base = pipelinePath(key);
  const tabs = [
    { to: base, label: code ? 'Overview' : 'Graph' },
    { to: `${base}/runs`, label: 'Runs' },
    { to: `${base}/metrics`, label: 'Metrics' },
    { to: `${base}/versions`, label: 'Versions' },
    ...(pipeline.candidate ? [{ to: `${base}/candidate`, label: 'Candidate' }] : []),
    ...(useCan()(DurableRunService.method.startRun)
      ? [{ to: `${base}/start`, label: 'Start' }]
      : []),
  ];
  const badges = (
    <>
      <PipelineState pipeline={pipeline} all={usePipelines().data ?? []} />
      {trigger && (
        <Code className="clipped" title={trigger}>
          {trigger}
        </Code>
      )}
    </>
  );
  return (
    <Page
      title={name || key}
      parent={{ to: '/pipelines', label: 'Pipelines' }}
      badges={badges}
      actions={<Controls pipeline={pipeline} />}
      tabs={tabs}
    >
      <Outlet context={pipeline} />
    </Page>
  );
}

function Controls({ pipeline }: { pipeline: Pipeline }) {
  const { id, key, etag, name, trigger, enabled, held, gate, index, code } = pipeline;
  const navigate = useNavigate();
  const fields = { ...(code ? {} : OF_GRAPH), concurrency: CONCURRENCY, index: INDEX };
  const concurrency = concurrencyDocument(pipeline.concurrency);
  const initial = {
    ...(!code && { name, trigger, gate }),
    ...(concurrency && { concurrency }),
    index,
  };
  const disabling = code
    ? 'Nothing starts it until it is enabled again.'
    : `Nothing starts it until it is enabled again. If no other graph has "${trigger}", its gate lets everything through.`;
  return (
    <>
      <FormAction
        look={{ variant: 'default' }}
        method={updatePipeline}
        title="Settings"
        fields={fields}
        required={['trigger']}
        initial={initial}
        request={(values) => ({
          pipeline: { ...values, id, etag },
          updateMask: Object.keys(fields).join(),
        })}
        onDone={({ warnings }) => warn(warnings)}
      >
        Settings
      </FormAction>
      <Action
        method={updatePipeline}
        input={{ pipeline: { id, enabled: !enabled }, updateMask: { paths: ['enabled'] } }}
        warning={enabled ? disabling : undefined}
        onDone={({ warnings }) => warn(warnings)}
      >
        {enabled ? 'Disable' : 'Enable'}
      </Action>
      {(held || !gate) && (
        <Action
          method={updatePipeline}
          input={{ pipeline: { id, held: !held }, updateMask: { paths: ['held'] } }}
          warning={
            held
              ? undefined
              : 'Its durable runs are accepted, but stay queued until you release them.'
          }
        >
          {held ? 'Release' : 'Hold'}
        </Action>
      )}
      {!code && (
        <Action
          method={deletePipeline}
          input={{ pipeline: id, etag }}
          warning={`"${key}" goes for good, with its versions, schedules and the history of its runs. Its live runs are cancelled.`}
          onDone={() => navigate('/pipelines', { state: NOTHING_TO_LOSE })}
        >
          Delete
        </Action>
      )}
    </>
  );
}
