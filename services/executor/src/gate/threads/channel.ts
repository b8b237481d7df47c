import type { MessagePort, Worker } from 'node:worker_threads';
import {
  ApiError,
  type FieldViolation,
  type ResolveEnvironmentResponse,
  type ResolveSecretResponse,
} from '@penstock/api';
import type { MemberCall, Message, TraceHeaders } from '@penstock/service-kit';
import { createBirpc } from 'birpc';
import type { Candidate } from '../../shared/catalog/canary';
import type { ExecuteThrottling } from '../../shared/egress/throttles';
import type { Taker } from '../../shared/quotas/quotas';
import type { GateCalls } from '../calls';
import type { GateAnswer, GateGraph } from '../gate';

/** What a thread is told of a call. */
export interface SentCall {
  id: number;
  caller: MemberCall['caller'];
  trace: TraceHeaders;
}

export interface SentAsker {
  organizationId: string;
  trace: TraceHeaders;
}

/** What the main thread asks of a gate thread. */
export interface ThreadFunctions {
  answer(name: keyof GateCalls, call: SentCall, request: never): Promise<unknown>;
  /** The call's caller has gone. */
  abort(id: number): void;
  /** Flushes the thread's spans. */
  close(): Promise<void>;
}

/** What a gate thread asks of the main thread, which has the caches and the connections. */
export interface MainFunctions {
  triggered(
    asker: SentAsker,
    trigger: string,
  ): Promise<{ graph: SentGraph | undefined; listeners: { key: string }[] }>;
  environment(asker: SentAsker): Promise<ResolveEnvironmentResponse>;
  secret(asker: SentAsker, name: string): Promise<ResolveSecretResponse>;
  descriptorSet(asker: SentAsker, name: string): Promise<Uint8Array>;
  callable(asker: SentAsker, name: string): Promise<SentCallable | undefined>;
  /** The take and its result are JSON texts, since an exact number cannot pass between threads. */
  takeQuota(taker: Taker, takeJson: string): Promise<string>;
  giveBackQuotas(runId: string): Promise<void>;
  executeThrottling: ExecuteThrottling;
  sendPacked(messages: Message[]): Promise<void>;
  countLostSpans(cause: string, spans: number): void;
  countVerdicts(verdicts: GateAnswer['verdict'][]): void;
}

export type SentGraph = Omit<GateGraph, 'graph' | 'callees' | 'candidate'> & {
  definitionJson: string;
  /** Its canary is a definition, as JSON. */
  candidate: Candidate<string> | undefined;
};

/** Code has no `definitionJson`. */
export type SentCallable = Pick<SentGraph, 'id' | 'key' | 'version'> & {
  enabled: boolean;
  definitionJson: string | undefined;
};

/** One of birpc's messages. `e` is what a function has thrown. */
interface Packet {
  e?: unknown;
  apiError?: Pick<ApiError, 'code' | 'message' | 'reason'> & { violations: FieldViolation[] };
}

/** Lets each of two threads call the other's functions. An `ApiError` arrives as one. */
export function openChannel<Remote extends object, Local extends object>(
  port: MessagePort | Worker,
  local: Local,
) {
  return createBirpc<Remote, Local>(local, {
    // oxlint-disable-next-line unicorn/require-post-message-target-origin -- this is no window
    post: (packet) => port.postMessage(packet),
    on: (receive) => void port.on('message', receive),
    timeout: -1,
    serialize(packet: Packet): Packet {
      if (!(packet.e instanceof ApiError)) return packet;
      const { code, message, reason, violations } = packet.e;
      return { ...packet, e: undefined, apiError: { code, message, reason, violations } };
    },
    deserialize(packet: Packet): Packet {
      if (!packet.apiError) return packet;
      const { code, message, ...options } = packet.apiError;
      return { ...packet, e: new ApiError(code, message, options) };
    },
  });
}
