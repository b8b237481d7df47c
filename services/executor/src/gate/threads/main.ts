// The program of a gate thread. It is the same gate as the main thread's, for the heavy calls.
import { setMaxListeners } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { compileGraph, type Graph } from '@penstock/graph';
import { parseJson, parseOwnJson, printJson } from '@penstock/json';
import { Closers, createContext, NO_TRACE, traceFrom, traceHeaders } from '@penstock/service-kit';
import { LRUCache } from 'lru-cache';
import type { Asker } from '../../shared/catalog/catalog';
import { COMPILED_GROWTH } from '../../shared/catalog/compile';
import { RequestSender } from '../../shared/egress/sender';
import { Throttles } from '../../shared/egress/throttles';
import type { Quotas } from '../../shared/quotas/quotas';
import { gateCalls } from '../calls';
import { Gate, type GateAnswer, type GateGraph } from '../gate';
import { InlineRuns } from '../inline-runs';
import {
  openChannel,
  type MainFunctions,
  type SentAsker,
  type SentGraph,
  type ThreadFunctions,
} from './channel';

if (!parentPort) throw new Error('This program runs only as a thread of the executor');

const closers = new Closers();
const context = await createContext('executor', workerData, {
  closers,
  countLost: (cause, spans) => void main.countLostSpans.asEvent(cause, spans),
});
const graphs = new LRUCache<string, Graph>({ maxSize: 32 * 1024 * 1024 });
const underWay = new Map<number, AbortController>();
const verdicts: GateAnswer['verdict'][] = [];

function sent({ organizationId, trace = NO_TRACE }: Asker): SentAsker {
  return { organizationId, trace: traceHeaders(trace) };
}

/** A version never changes, so it is compiled once. */
function compiled(
  { id, version }: Pick<SentGraph, 'id' | 'version'>,
  definitionJson: string,
): Graph {
  const key = `${id}/${version}`;
  const graph = graphs.get(key) ?? compileGraph(parseJson(definitionJson));
  graphs.set(key, graph, { size: COMPILED_GROWTH * definitionJson.length });
  return graph;
}

function received({ candidate, ...pipeline }: SentGraph): GateGraph {
  const canary = candidate?.canary
    ? { graph: compiled({ id: pipeline.id, version: -candidate.number }, candidate.canary) }
    : undefined;
  const graph = compiled(pipeline, pipeline.definitionJson);
  return { ...pipeline, graph, candidate: candidate && { ...candidate, canary } };
}

const main = openChannel<MainFunctions, ThreadFunctions>(parentPort, {
  async answer(name, { id, caller, trace }, request): Promise<unknown> {
    const gone = new AbortController();
    // The runs of one call may all be waiting for partners.
    setMaxListeners(0, gone.signal);
    underWay.set(id, gone);
    try {
      const call = {
        caller,
        trace: traceFrom((header) => trace[header]),
        signal: () => gone.signal,
      };
      return await calls[name](call, request);
    } finally {
      underWay.delete(id);
      void main.countVerdicts.asEvent(verdicts.splice(0));
    }
  },
  abort: (id) => underWay.get(id)?.abort(),
  close: () => closers.close(),
});

const catalog = {
  environment: (asker: Asker) => main.environment(sent(asker)),
  secret: (asker: Asker, name: string) => main.secret(sent(asker), name),
  async triggered(asker: Asker, trigger: string) {
    const { graph, listeners } = await main.triggered(sent(asker), trigger);
    return {
      graph: graph && received(graph),
      listeners,
    };
  },
  async callable(asker: Asker, name: string) {
    const found = await main.callable(sent(asker), name);
    return (
      found && {
        ...found,
        graph: found.definitionJson ? compiled(found, found.definitionJson) : undefined,
      }
    );
  },
  descriptorSet: (asker: Asker, name: string) => main.descriptorSet(sent(asker), name),
};
const quotas: Pick<Quotas, 'take' | 'giveBack'> = {
  take: async (taker, take) => parseOwnJson(await main.takeQuota(taker, printJson(take))),
  giveBack: (runId) => main.giveBackQuotas(runId),
};
const throttles = new Throttles(main.executeThrottling, context.clock);
const sender = closers.add(new RequestSender(context, catalog, throttles));
const runs = new InlineRuns(context, {
  catalog,
  sender,
  quotas,
  outbox: { sendPacked: main.sendPacked },
});
const gate = new Gate({ catalog, runs, onVerdict: (verdict) => verdicts.push(verdict) });
const calls = gateCalls(gate, context.settings.limits);
