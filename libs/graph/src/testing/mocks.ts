import { isJsonObject, ownMember, printJson, type JsonObject } from '@penstock/json';
import {
  closedObject,
  literal,
  namedMembers,
  unknownName,
  type Violation,
} from '@penstock/validation';
import { z } from 'zod';
import type { Graph } from '../interpreter/compile';
import { GRPC_STATUSES } from '../requests/replies';
import type { Action, Callee, HttpReply } from '../runtime/effects';
import { StepError } from '../runtime/step-error';

type Callees = ReadonlyMap<string, Callee>;

/** The status with which a mock says that no event came. */
const TIMED_OUT = 408;

const headersSchema = namedMembers(z.union([z.string(), z.array(z.string())])).optional();

export const mocksSchema = namedMembers(
  closedObject({
    status: z
      .union(
        [z.int().min(0).max(599), z.enum(GRPC_STATUSES)],
        'This must be an HTTP status such as 200, or a gRPC status such as "NOT_FOUND".',
      )
      .optional(),
    headers: headersSchema,
    metadata: headersSchema,
    body: literal.optional(),
  }),
);

export type Mocks = z.output<typeof mocksSchema>;

const MOCKABLE = [
  'http-request',
  'grpc-request',
  'call-pipeline',
  'wait-for-event',
  'approval',
  'agent',
];

/** Graphs that call each other along many ways have far more full ids than nodes. */
const MOST_MOCKABLE = 10_000;

type Mockable = Pick<Graph['nodes'][number], 'id' | 'fullId' | 'type'>;

/** A graph's nodes that can have a mock, and those of the graphs that it runs inside itself. */
function mockableIn(graph: Graph, callees: Callees | undefined): Mockable[] {
  const found: Mockable[] = [];
  const waiting = [{ graph, prefix: '' }];
  for (const {
    graph: { nodes, calls },
    prefix,
  } of waiting) {
    for (const { id, fullId, type } of nodes.filter((node) => MOCKABLE.includes(node.type))) {
      if (found.push({ id, fullId: prefix + fullId, type }) > MOST_MOCKABLE) return found;
      for (const call of calls.filter((each) => each.id === id)) {
        const callee = callees?.get(call.pipeline);
        if (callee) waiting.push({ graph: callee.graph, prefix: `${prefix}${fullId}/` });
      }
    }
  }
  return found;
}

/**
 * Gives the replies by the full ids of their nodes, such as `each/charge` for one inside a loop. A
 * node's own id will do, unless that is another node's full id. A mock under a misspelt id is
 * refused, since the real request could be sent in its place.
 */
export function repliesOf(mocks: Mocks, graph: Graph, callees?: Callees) {
  const nodes = mockableIn(graph, callees);
  const fullIds = new Set(nodes.map(({ fullId }) => fullId));
  const names = [...new Set([...fullIds, ...nodes.map(({ id }) => id)])];
  const violations: Violation[] = Object.keys(mocks)
    .filter((name) => !names.includes(name))
    .map((name) => ({
      path: `mocks.${name}`,
      message: unknownName(
        'http-request, grpc-request, call-pipeline, wait-for-event, approval or agent node',
        name,
        names,
      ),
    }));

  const replies = new Map<string, HttpReply>();
  for (const { id, fullId, type } of nodes) {
    const name = Object.hasOwn(mocks, fullId) || fullIds.has(id) ? fullId : id;
    const mock = ownMember(mocks, name);
    if (!mock) continue;
    const reply = replyOf(mock, type);
    if (reply) replies.set(fullId, reply);
    else {
      violations.push({
        path: `mocks.${name}.status`,
        message: 'This must be an HTTP status, from 100 to 599.',
      });
    }
  }
  return { replies, violations };
}

function replyOf(
  { status = 200, headers, metadata, body = null }: Mocks[string],
  type: string,
): HttpReply | undefined {
  const lowered = Object.entries({ ...headers, ...metadata }).map(([key, value]) => [
    key.toLowerCase(),
    value,
  ]);
  const code = typeof status === 'string' ? GRPC_STATUSES.indexOf(status) : status;
  const isGrpc = type === 'grpc-request';
  if (!isGrpc && code < 100) return undefined;
  return { status: isGrpc && code === 200 ? 0 : code, headers: Object.fromEntries(lowered), body };
}

/** The result of an action whose node has a mock. */
export function mockedResult(action: Action, mock: HttpReply): JsonObject {
  if (action.kind === 'approval') return { votes: [], ...(isJsonObject(mock.body) && mock.body) };
  if (action.kind === 'wait-for-event') {
    if (mock.status === TIMED_OUT) return { timedOut: true };
    return { eventId: null, type: action.types[0] ?? null, payload: mock.body };
  }
  if (action.kind === 'agent') {
    const result = typeof mock.body === 'string' ? mock.body : printJson(mock.body);
    return { runId: null, result, structuredOutput: mock.body };
  }
  if (mock.status >= 200 && mock.status <= 299) return { runId: null, output: mock.body };
  throw new StepError('child', `The mock of the child has the status ${mock.status}`);
}
