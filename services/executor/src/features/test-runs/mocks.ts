import { invalid } from '@penstock/api';
import { type Graph, type HttpReply } from '@penstock/graph';
import { ownMember } from '@penstock/json';
import { closedObject, literal, namedMembers, unknownName } from '@penstock/validation';
import { z } from 'zod';

export const mocksSchema = namedMembers(
  closedObject({
    status: z.int().min(100).max(599),
    headers: namedMembers(z.union([z.string(), z.array(z.string())])).optional(),
    body: literal.optional(),
  }),
);

export type Mocks = z.output<typeof mocksSchema>;

const MOCKABLE = new Set(['http-request', 'call-pipeline', 'approval', 'agent']);

/**
 * Gives the replies by the full ids of their nodes, such as `each/charge` for one inside a loop. A
 * node's own id will do, unless that is another node's full id. A mock under a misspelt id is
 * refused, since the real request could be sent in its place.
 */
export function repliesOf(mocks: Mocks, graph: Graph): Map<string, HttpReply> {
  const nodes = graph.nodes.filter(({ type }) => MOCKABLE.has(type));
  const fullIds = nodes.map(({ fullId }) => fullId);
  const names = [...new Set([...fullIds, ...nodes.map(({ id }) => id)])];
  const violations = Object.keys(mocks)
    .filter((name) => !names.includes(name))
    .map((name) => ({
      path: `mocks.${name}`,
      message: unknownName('http-request, call-pipeline, approval or agent node', name, names),
    }));
  if (violations.length > 0) throw invalid(violations);

  const replies = new Map<string, HttpReply>();
  for (const { id, fullId } of nodes) {
    const mock =
      ownMember(mocks, fullId) ?? (fullIds.includes(id) ? undefined : ownMember(mocks, id));
    if (mock) replies.set(fullId, replyOf(mock));
  }
  return replies;
}

function replyOf({ status, headers = {}, body = null }: Mocks[string]): HttpReply {
  const lowered = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
  return { status, headers: Object.fromEntries(lowered), body };
}
