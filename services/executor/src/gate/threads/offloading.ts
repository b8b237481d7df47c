import { LARGE_BODY_BYTES, type MemberCall, type ServiceContext } from '@penstock/service-kit';
import { LRUCache } from 'lru-cache';
import type { Answered, GateCalls } from '../calls';
import {
  GateThread,
  type AnswerOf,
  type CallName,
  type RequestOf,
  type ThreadDependencies,
} from './thread';

/** With two, one organization's heavy calls need not wait for another's. */
const MOST_THREADS = 2;

/** What a heavy call with a small body reserves, which bounds how many of them are at work. */
const HEAVY_CALL_BYTES = 512 * 1024;

/**
 * A gate's score rises with each heavy run, and falls by one with each other. It takes two heavy runs
 * close together to pass the threshold, since any one run may have met a pause of the process.
 */
const SCORE = { ofHeavyRun: 4, threshold: 6, highest: 32 };

/**
 * Answers a gate call on the event loop if it is light, and otherwise in a thread. A call is heavy
 * if its body is large, if it has many inputs, or if its gate's latest runs have been heavy.
 */
export class Offloading {
  private threads: GateThread[] = [];
  private readonly scores = new LRUCache<string, number>({ max: 10_000 });

  constructor(
    private readonly context: Pick<ServiceContext, 'env' | 'log' | 'metrics'>,
    private readonly calls: GateCalls,
    private readonly deps: ThreadDependencies,
  ) {}

  /** `length` is that of the call's payloads, or `Infinity` if it is heavy whatever they are. */
  async answer<Name extends CallName>(
    name: Name,
    call: MemberCall,
    request: RequestOf<Name>,
    length: number,
  ): Promise<AnswerOf<Name>['reply']> {
    if (length > LARGE_BODY_BYTES) return (await this.inThread(name, call, request)).reply;

    const gate = `${call.caller.organizationId} ${request.trigger}`;
    const answerHere: (call: MemberCall, request: never) => Promise<unknown> = this.calls[name];
    const { reply, isHeavy } = await (this.scoreOf(gate) >= SCORE.threshold
      ? this.inThread(name, call, request)
      : // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the name decides both types
        (answerHere(call, request as never) as Promise<Answered<AnswerOf<Name>['reply']>>));
    const score = this.scoreOf(gate) + (isHeavy ? SCORE.ofHeavyRun : -1);
    if (score > 0) this.scores.set(gate, Math.min(score, SCORE.highest));
    else if (score === 0) this.scores.delete(gate);
    return reply;
  }

  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.close()));
  }

  private scoreOf(gate: string): number {
    return this.scores.size === 0 ? 0 : (this.scores.get(gate) ?? 0);
  }

  private async inThread<Name extends CallName>(
    name: Name,
    call: MemberCall,
    request: RequestOf<Name>,
  ) {
    await call.reserve(HEAVY_CALL_BYTES);
    return this.threadFor(call.caller.organizationId).answer(name, call, request);
  }

  /** An organization keeps to one thread, and a thread is started only when it is needed. */
  private threadFor(organizationId: string): GateThread {
    this.threads = this.threads.filter(({ hasEnded }) => !hasEnded);
    const own = this.threads.find(({ underWay }) =>
      [...underWay.values()].includes(organizationId),
    );
    if (own) return own;
    const [freest] = this.threads.toSorted(
      (left, right) => left.underWay.size - right.underWay.size,
    );
    if (freest && (freest.underWay.size === 0 || this.threads.length === MOST_THREADS)) {
      return freest;
    }
    const started = new GateThread(this.context, this.deps);
    this.threads.push(started);
    return started;
  }
}
