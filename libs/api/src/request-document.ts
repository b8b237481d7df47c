import { create } from '@bufbuild/protobuf';
import { APPROVE, DENY } from '@penstock/graph';
import { parseJson, type Json } from '@penstock/json';
import {
  RequestSpecSchema,
  type Request,
  type RequestSpec,
  type Vote,
} from './gen/penstock/hitl/v1/requests_pb';
import { actionLabel, capitalized } from './request-spec';
import { agrees, mostInAgreement, proposedData } from './request-votes';
import { surfaceDocument } from './surfaces';
import { isoOf } from './timestamps';

export const REQUEST_STATUSES = ['PENDING', 'ANSWERED', 'EXPIRED', 'CANCELLED'] as const;

/** With the value `console`, an answer is recorded as given there. */
export const CLIENT_HEADER = 'penstock-client';

export type VoteDocument = ReturnType<typeof voteDocument>;

/** How a request stands: what its run is told, and its events hold. Journals hold this shape. */
export type RequestOutcome = {
  hitlId: string;
  runId: string | null;
  kind: string;
  title: string;
  decision: 'pending' | 'approved' | 'denied' | 'answered' | 'cancelled';
  actionId?: string;
  note?: string;
  data?: Json;
  /** What someone typed, or the answer to a question. */
  customReply?: string;
  approvedCapabilities?: string[];
  votes: VoteDocument[];
  /** With `cancelled`. It starts with "expired:" or "cancelled:". */
  reason?: string;
  closedAt: string | null;
};

export function specOf({ spec }: Request): RequestSpec {
  return spec ?? create(RequestSpecSchema);
}

export function requestOutcome(request: Request): RequestOutcome {
  const { id, runId, votes, answer, reason, closedAt } = request;
  const { kind, title } = specOf(request);
  return {
    hitlId: id,
    runId: runId || null,
    kind,
    title,
    decision: decisionOf(request),
    ...(answer?.actionId && { actionId: answer.actionId }),
    ...(answer?.note && { note: answer.note }),
    ...(answer?.dataJson && { data: parseJson(answer.dataJson) }),
    ...(answer?.text && { customReply: answer.text }),
    ...(answer && kind === 'grant' && { approvedCapabilities: answer.approvedCapabilities }),
    votes: votes.map(voteDocument),
    ...(reason && { reason }),
    closedAt: isoOf(closedAt),
  };
}

/** A request as the command prints it. */
export function requestDocument(request: Request) {
  const spec = specOf(request);
  const { hitlId: id, ...outcome } = requestOutcome(request);
  return {
    id,
    status: request.status,
    ...outcome,
    pipelineKey: request.pipelineKey || null,
    message: spec.message || null,
    actions: spec.actions.map((action) => ({ id: action.id, label: action.label })),
    options: spec.options,
    capabilities: spec.capabilities,
    schema: parseJson(spec.schemaJson || 'null'),
    assignees: spec.assignees,
    ...(spec.widget && { widget: { file: spec.widget.file || null, label: spec.widget.label } }),
    surfaces: spec.surfaces.map(surfaceDocument),
    quorum: spec.quorum ?? 1,
    denyQuorum: spec.denyQuorum ?? 1,
    requester: spec.requester || null,
    comments: request.comments.map(voteDocument),
    openedBy: request.openedBy,
    createdAt: isoOf(request.createdAt),
    expiresAt: isoOf(request.expiresAt),
    remindedAt: isoOf(request.remindedAt),
    escalatedAt: isoOf(request.escalatedAt),
  };
}

/** Such as "Approved by <name> and <name>". It is the same in every channel. */
export function standingOf(request: Request): string {
  const { status, answer, votes, reason } = request;
  const { kind, quorum = 1 } = specOf(request);
  if (kind === 'widget') return { PENDING: 'Open', EXPIRED: 'Expired' }[status] ?? 'Closed';
  if (status === 'PENDING') {
    const onWhat = proposedData(request).length > 1 ? ' on the same data' : '';
    const most = mostInAgreement(request);
    const soFar = most > 0 ? ` (${most} so far)` : '';
    return quorum > 1 ? `Waiting for ${quorum} people to agree${onWhat}${soFar}` : 'Waiting';
  }
  if (!answer) return status === 'EXPIRED' ? 'Expired' : capitalized(reason);

  const deciding = votes.filter((vote) => agrees(vote, answer));
  const names = new Intl.ListFormat('en').format(deciding.map(({ name }) => name));
  return `${capitalized(decisionOf(request))} by ${names}`;
}

/** Such as "2027-01-07 12:24 UTC". */
export function deadlineOf({ expiresAt }: Request): string | undefined {
  return isoOf(expiresAt)?.replace(/T(.{5}).*/, ' $1 UTC');
}

/** Such as "<name>, by slack: Approve (Looks right)". */
export function voteLine(request: Request, { name, channel, actionId, note }: Vote): string {
  const chosen = actionLabel(specOf(request), actionId);
  const said = chosen && note ? `${chosen} (${note})` : chosen || note;
  return `${name}, ${channel === 'console' ? 'in the console' : `by ${channel}`}${said ? `: ${said}` : ''}`;
}

/** A typed "Approve" must not read as a vote. */
export function commentLine(request: Request, comment: Vote): string {
  return `Comment from ${voteLine(request, comment)}`;
}

function decisionOf({ status, answer }: Request): RequestOutcome['decision'] {
  if (!answer) return status === 'PENDING' ? 'pending' : 'cancelled';
  if (answer.actionId === APPROVE) return 'approved';
  return answer.actionId === DENY ? 'denied' : 'answered';
}

function voteDocument({ by, name, channel, at, actionId, note, dataJson }: Vote) {
  return {
    by,
    name,
    channel,
    at: isoOf(at),
    actionId: actionId || null,
    note: note || null,
    ...(dataJson && { data: parseJson(dataJson) }),
  };
}
