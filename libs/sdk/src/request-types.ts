import type { Surface } from './context';
import type { About } from './contexts';
import type { RequestWidget } from './widget-types';

/**
 * A member's address, `group:finance` or `role:approver`. A bare name is a group's, or else a
 * role's.
 */
export type Assignee = string | { member: string } | { group: string } | { role: string };

export interface RequestOptions {
  /** One line, of up to 500 characters. */
  title: string;
  /**
   * Names the request within your code. A deploy then knows a waiting run's request by this, so its
   * title can change freely. People do not see it.
   */
  key?: string | undefined;
  /** Plain text, of up to 20,000 characters. */
  message?: string | undefined;
  /**
   * Each is reached at their linked addresses. Without any, whoever has `request:answer` may
   * answer.
   */
  assignees?: Assignee[] | undefined;
  /** Where else it is shown. The default is the run's invocation surface. */
  surfaces?: Surface[] | undefined;
  /** The address of whoever may not approve it. */
  requester?: string | undefined;
  /** `null` is never. The default is `pipelines.approvalExpiresInHours`, or else 168 hours. */
  expiresInMs?: number | null | undefined;
  /** Those who have not answered by then are reminded, once. */
  remindAfterMs?: number | undefined;
  /** These are asked too, if it is still open by then. */
  escalate?: { afterMs: number; to: Assignee | Assignee[] } | undefined;
  /** A reply to it in a chat also goes to the chat's agent, with these contexts. */
  about?: About | undefined;
}

export interface ApprovalAction<Id extends string = string> {
  id: Id;
  /** The default is made from the id. */
  label?: string;
  style?: 'primary' | 'danger';
}

export interface ApprovalOptions<Id extends string = string> extends RequestOptions {
  /** Up to 10. The default is `approve` and `deny`. */
  actions?: readonly (Id | ApprovalAction<Id>)[] | undefined;
  /** How many people must choose the same action with the same data. The default is 1. */
  quorum?: number | undefined;
  /** How many must choose `deny`. The default is 1. */
  denyQuorum?: number | undefined;
  /** The JSON Schema that an answer's `data` must fit. Its defaults are filled in, and `deny` needs no data. */
  responseSchema?: object | undefined;
  /** A first button, `widget`, opens this page, whose submit is the answer's `data`. */
  widget?: RequestWidget | undefined;
}

/** What one person did. */
export interface Vote {
  /** `member:<address>` or `key:<id>`. */
  by: string;
  name: string;
  /** `api`, `email`, `link`, `slack` or `telegram`. */
  channel: string;
  /** An ISO 8601 instant. */
  at: string;
  actionId: string | null;
  note: string | null;
  /** The data that this person gave, if any. */
  data?: unknown;
}

/** Someone pressed a button. `note` is that of the last vote, and `data` is what the deciding votes share. */
export interface ChosenAction<Id extends string = string> {
  actionId: Id;
  note?: string;
  data?: unknown;
  votes: Vote[];
  customReply?: undefined;
}

/** What people did. A typed reply has no `actionId`, and is never an approval. */
export type ApprovalAnswer<Id extends string = string> =
  | ChosenAction<Id>
  | {
      customReply: string;
      actionId?: undefined;
      note?: undefined;
      data?: undefined;
      votes?: undefined;
    };

/** The payload of the event `hitl:responded`. */
export interface RequestOutcome {
  hitlId: string;
  runId: string | null;
  kind: string;
  title: string;
  decision: 'approved' | 'denied' | 'answered' | 'cancelled';
  actionId?: string;
  note?: string;
  data?: unknown;
  customReply?: string;
  approvedCapabilities?: string[];
  votes: Vote[];
  /** With `cancelled`. It starts with `expired:` or `cancelled:`. */
  reason?: string;
  closedAt: string | null;
}
