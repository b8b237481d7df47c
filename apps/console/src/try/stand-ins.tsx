import { Checkbox, NativeSelect, Stack, Text } from '@mantine/core';
import { fullNodeId, type RunDocument } from '@penstock/api';
import { APPROVE, everyNode, GRPC_STATUSES, isUndoId } from '@penstock/graph';
import type { Json, JsonObject } from '@penstock/json';
import { Field } from '../forms/field';
import { NumberField } from '../forms/scalars';
import { objectOf, textOf } from '../forms/schema';
import { branchesOf, titleOf, type Definition } from '../graph/model';
import { stepTitlesIn } from '../graph/step-names';

/** What stands in for a node's call in a test. With `isSent`, nothing does. */
export type StandIn = { status: Json; headers?: Json; body: Json; isSent?: boolean };

/** The status with which a mock says that no event came. */
const TIMED_OUT = 408;

const MOCKABLE = new Set<Json | undefined>([
  'http-request',
  'grpc-request',
  'call-pipeline',
  'wait-for-event',
  'approval',
  'agent',
]);

function recorded(
  fullId: string,
  node: JsonObject,
  run: RunDocument | undefined,
  isGate: boolean,
): StandIn {
  // Of a loop's replies the last is taken, since that is the one on which a run has failed.
  const output = objectOf(
    run?.steps.findLast((step) => fullNodeId(step) === fullId && step.type === node.type)?.output,
  );
  if (node.type === 'approval') {
    const branches = branchesOf(node);
    return {
      status: 200,
      body: {
        actionId:
          [textOf(output.actionId), APPROVE, ...branches].find((each) => branches.includes(each)) ??
          APPROVE,
      },
    };
  }
  if (node.type === 'agent') {
    const blank = objectOf(node.config).outputSchema ? {} : '';
    return { status: 200, body: output.structuredOutput ?? output.result ?? blank };
  }
  if (node.type === 'wait-for-event') {
    return { status: output.timedOut ? TIMED_OUT : 200, body: output.payload ?? {} };
  }
  if (node.type === 'call-pipeline') {
    return { status: 200, body: output.output ?? {}, isSent: isGate };
  }
  if (node.type === 'grpc-request') {
    return {
      status: output.status ?? 'OK',
      headers: output.metadata ?? {},
      body: output.body ?? {},
    };
  }
  return { status: output.status ?? 200, headers: output.headers ?? {}, body: output.body ?? {} };
}

/**
 * Each node that reaches outside, with what was typed for it, or else what a past run got there. They
 * go by their full ids, since a node inside a loop can have the id of one outside it.
 */
export function standInsOf(
  definition: Definition,
  typed: Map<string, StandIn>,
  run: RunDocument | undefined,
  isGate: boolean,
) {
  const nodes = new Map(
    [...everyNode(definition ?? null)].flatMap(({ fullId, node }) =>
      MOCKABLE.has(node.type) ? [[fullId, node] as const] : [],
    ),
  );
  const titles = [...stepTitlesIn(definition)];
  return [...nodes].map(([id, node]) => ({
    id,
    node,
    isInLoop: id !== node.id,
    around: titles.filter(([outer]) => id.startsWith(`${outer}/`)).map(([, title]) => title),
    standIn: typed.get(id) ?? recorded(id, node, run, isGate),
  }));
}

export function StandInForm({
  id,
  node,
  around,
  standIn,
  onChange,
}: {
  /** The node's full id. */
  id: string;
  node: JsonObject;
  /** The names of the steps that it lies within, outermost first. */
  around: string[];
  standIn: StandIn;
  onChange: (standIn: StandIn) => void;
}) {
  const field = (name: 'status' | 'body', label: string) => ({
    schema: {},
    label,
    at: ['mocks', id, name],
    value: standIn[name],
    onChange: (value: Json | undefined) =>
      onChange({ ...standIn, [name]: value ?? (name === 'body' ? null : '') }),
  });
  const isRequest = textOf(node.type).endsWith('-request');
  const title = [titleOf(node), ...around.toReversed()].join(', in ');
  return (
    <Stack gap={8} className="inset" role="group" aria-label={title}>
      <Text size="sm" fw={560}>
        {title}
      </Text>
      {(isRequest || node.type === 'call-pipeline') && (
        <Checkbox
          label={isRequest ? 'Really send this request' : 'Run that graph, as a gate would'}
          checked={standIn.isSent === true}
          onChange={({ target }) => onChange({ ...standIn, isSent: target.checked })}
        />
      )}
      {node.type === 'http-request' && !standIn.isSent && (
        <NumberField {...field('status', 'Status of the reply')} />
      )}
      {node.type === 'grpc-request' && !standIn.isSent && (
        <NativeSelect
          label="Status of the reply"
          data={GRPC_STATUSES}
          value={textOf(standIn.status)}
          onChange={({ target }) => onChange({ ...standIn, status: target.value })}
        />
      )}
      {node.type === 'wait-for-event' && (
        <Checkbox
          label="No event comes in time"
          checked={standIn.status === TIMED_OUT}
          onChange={({ target }) =>
            onChange({ ...standIn, status: target.checked ? TIMED_OUT : 200 })
          }
        />
      )}
      {node.type === 'approval' ? (
        <NativeSelect
          label="The answer"
          data={[...new Set(branchesOf(node))].filter((each) => each !== 'error')}
          value={textOf(objectOf(standIn.body).actionId)}
          onChange={({ target }) => onChange({ ...standIn, body: { actionId: target.value } })}
        />
      ) : (
        !standIn.isSent && (
          <Field {...field('body', isRequest ? 'Body of the reply' : 'Its output')} />
        )
      )}
    </Stack>
  );
}

/** What a run's steps got from outside, as a saved test's mocks. A graph that ran inside the run runs inside the test too. */
export function mocksOf(run: RunDocument): JsonObject {
  const mocked = run.steps.filter(
    ({ type, nodeId, output }) =>
      MOCKABLE.has(type) && !isUndoId(nodeId) && output !== null && !objectOf(output).version,
  );
  return Object.fromEntries(
    mocked.map((step) => {
      const {
        status,
        headers = {},
        body,
      } = recorded(fullNodeId(step), { type: step.type }, run, false);
      const answer = step.type === 'approval' ? { actionId: step.branch } : body;
      return [
        fullNodeId(step),
        { status, body: answer, ...(Object.keys(objectOf(headers)).length > 0 && { headers }) },
      ];
    }),
  );
}
