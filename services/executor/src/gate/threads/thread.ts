import { Worker } from 'node:worker_threads';
import { unavailable } from '@penstock/api';
import { parseOwnJson, printJson } from '@penstock/json';
import {
  lostSpanCounter,
  traceFrom,
  traceHeaders,
  type MemberCall,
  type Outbox,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Asker, Catalog } from '../../shared/catalog/catalog';
import type { ExecuteThrottling } from '../../shared/egress/throttles';
import type { Quotas } from '../../shared/quotas/quotas';
import type { GateCalls } from '../calls';
import type { GateDependencies } from '../gate';
import { openChannel, type MainFunctions, type SentAsker, type ThreadFunctions } from './channel';

/** It is built beside the command. */
const PROGRAM = new URL('./gate-thread.js', import.meta.url);

export interface ThreadDependencies extends Pick<GateDependencies, 'onVerdict'> {
  catalog: Catalog;
  quotas: Quotas;
  executeThrottling: ExecuteThrottling;
  outbox: Outbox;
}

export type CallName = keyof GateCalls;
export type RequestOf<Name extends CallName> = Parameters<GateCalls[Name]>[1];
export type AnswerOf<Name extends CallName> = Awaited<ReturnType<GateCalls[Name]>>;

/** One thread that answers gate calls, as the main thread sees it. */
export class GateThread {
  hasEnded = false;
  /** The organization of each call that it is answering. */
  readonly underWay = new Map<number, string>();
  private readonly worker: Worker;
  private readonly channel;
  private lastId = 0;

  constructor(
    { env, log, metrics }: Pick<ServiceContext, 'env' | 'log' | 'metrics'>,
    deps: ThreadDependencies,
  ) {
    this.worker = new Worker(PROGRAM, { workerData: { ...env } });
    this.channel = openChannel<ThreadFunctions, MainFunctions>(this.worker, {
      ...mainFunctions(deps),
      countLostSpans: lostSpanCounter(metrics),
    });
    this.worker.on('error', (error) => log.error({ err: error }, 'A gate thread has failed'));
    this.worker.on('exit', () => {
      this.hasEnded = true;
      this.channel.$close(unavailable('The thread that had this call has ended.'));
    });
  }

  async answer<Name extends CallName>(name: Name, call: MemberCall, request: RequestOf<Name>) {
    const [id, signal] = [++this.lastId, call.signal()];
    signal.throwIfAborted();
    const abort = () => void this.channel.abort.asEvent(id);
    signal.addEventListener('abort', abort);
    this.underWay.set(id, call.caller.organizationId);
    try {
      const sent = { id, caller: call.caller, trace: traceHeaders(call.trace) };
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- the name decides both types
      return (await this.channel.answer(name, sent, request as never)) as AnswerOf<Name>;
    } finally {
      this.underWay.delete(id);
      signal.removeEventListener('abort', abort);
    }
  }

  async close(): Promise<void> {
    // If it ends meanwhile, there is nothing left to flush.
    if (!this.hasEnded) await this.channel.close().catch(() => {});
    await this.worker.terminate();
  }
}

function mainFunctions({
  catalog,
  quotas,
  executeThrottling,
  outbox,
  onVerdict,
}: ThreadDependencies): Omit<MainFunctions, 'countLostSpans'> {
  const received = ({ organizationId, trace }: SentAsker): Asker => ({
    organizationId,
    trace: traceFrom((header) => trace[header]),
  });
  return {
    async triggered(asker, name) {
      const found = await catalog.triggered(received(asker), name);
      const listeners = found.listeners.map(({ key }) => ({ key }));
      if (!found.graph) return { graph: undefined, listeners };
      const { id, key, trigger, version, index, definitionJson } = found.graph;
      const candidate = found.graph.candidate && {
        ...found.graph.candidate,
        canary: found.graph.candidate.canary?.definitionJson,
      };
      return { graph: { id, key, trigger, version, index, definitionJson, candidate }, listeners };
    },
    environment: (asker) => catalog.environment(received(asker)),
    secret: (asker, name) => catalog.secret(received(asker), name),
    descriptorSet: (asker, name) => catalog.descriptorSet(received(asker), name),
    async callable(asker, name) {
      const found = await catalog.callable(received(asker), name);
      if (!found) return undefined;
      const { graph: _, ...sent } = found;
      return sent;
    },
    takeQuota: async (taker, takeJson) =>
      printJson(await quotas.take(taker, parseOwnJson(takeJson))),
    giveBackQuotas: (runId) => quotas.giveBack(runId),
    executeThrottling,
    sendPacked: (messages) => outbox.sendPacked(messages),
    countVerdicts: (verdicts) => verdicts.forEach(onVerdict),
  };
}
