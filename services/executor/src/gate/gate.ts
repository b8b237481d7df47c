import { failedPrecondition, notFound, subjectDocument, type SubjectDocument } from '@penstock/api';
import type { Graph } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import { askerOf, type Asker } from '../shared/catalog/catalog';
import type { CompiledGraph } from '../shared/catalog/compile';
import { calleesOf, type CalleeCatalog } from './callees';
import type { FinishedRun, InlineCall, InlineRun, InlineRuns } from './inline-runs';

/** Which gate is asked. */
export interface GateChoice {
  trigger: string;
  requirePipeline?: boolean | null | undefined;
}

/** What it is asked about. */
export interface GateInput {
  input: JsonObject;
  inputBytes: number;
  subject?: SubjectDocument | null | undefined;
  correlationId?: string | null | undefined;
  /** It takes nothing from quotas. */
  isDry?: boolean | undefined;
  redactor?: InlineRun['redactor'];
}

export type GateAnswer =
  { verdict: 'SKIPPED' } | ({ verdict: 'ALLOWED' | 'REJECTED' | 'ERRORED' } & FinishedRun);

export type GateGraph = Pick<
  CompiledGraph,
  'id' | 'key' | 'trigger' | 'version' | 'graph' | 'index'
> &
  Pick<InlineRun['pipeline'], 'callees' | 'candidate'>;

export interface GateDependencies {
  catalog: CalleeCatalog & {
    triggered(
      asker: Asker,
      trigger: string,
    ): Promise<{ graph: GateGraph | undefined; listeners: { key: string }[] }>;
  };
  runs: InlineRuns;
  onVerdict: (verdict: GateAnswer['verdict']) => void;
}

/**
 * Answers "may this happen?" by running the trigger's graph. It publishes nothing of the graph's.
 */
export class Gate {
  constructor(private readonly deps: GateDependencies) {}

  async ask(call: InlineCall, question: GateChoice & GateInput): Promise<GateAnswer> {
    return this.decide(call, await this.graphOf(call, question), question);
  }

  /** Gives the graph that a gate runs, or `undefined` if its inputs are to be skipped. */
  async graphOf(
    call: InlineCall,
    { trigger, requirePipeline }: GateChoice,
  ): Promise<GateGraph | undefined> {
    const { graph: pipeline, listeners } = await this.deps.catalog.triggered(
      askerOf(call),
      trigger,
    );
    if (!pipeline) {
      if (listeners[0]) {
        throw failedPrecondition(
          `"${listeners[0].key}" lists the trigger "${trigger}", but it is code, and code cannot be a gate. ` +
            'Save a graph under this trigger.',
        );
      }
      if (requirePipeline) throw notFound('enabled pipeline with the trigger', trigger);
      return undefined;
    }
    const found = await this.prepared(call, pipeline.key, pipeline);
    if (typeof found === 'string') {
      throw failedPrecondition(`"${pipeline.key}" cannot be a gate: ${found}`);
    }
    const { candidate } = pipeline;
    if (!candidate?.canary) return found;
    // A canary that no gate could run gets no calls, since the version in force can answer them.
    const canary = await this.prepared(call, pipeline.key, candidate.canary);
    return {
      ...found,
      candidate: { ...candidate, canary: typeof canary === 'string' ? undefined : canary },
    };
  }

  async decide(
    call: InlineCall,
    pipeline: GateGraph | undefined,
    { input, inputBytes, subject, correlationId, isDry, redactor }: GateInput,
  ): Promise<GateAnswer> {
    let answer: GateAnswer = { verdict: 'SKIPPED' };
    if (pipeline) {
      const { run, json } = await this.deps.runs.run(call, {
        kind: 'GATE',
        pipeline,
        input,
        inputBytes,
        subject: subjectDocument(subject ?? undefined),
        correlationId,
        takesQuotas: !isDry,
        redactor,
      });
      const refusal = run.errorClass === 'rejected' ? 'REJECTED' : 'ERRORED';
      answer = { verdict: run.status === 'SUCCEEDED' ? 'ALLOWED' : refusal, run, json };
    }
    this.deps.onVerdict(answer.verdict);
    return answer;
  }

  /** Adds the graphs that a graph calls, or else says why a gate cannot run it. */
  private prepared<Found extends { graph: Graph }>(call: InlineCall, key: string, found: Found) {
    const { graph } = found;
    if (graph.durableNode) {
      const { id, type } = graph.durableNode;
      return `its node "${id}" is a ${type}, which runs only in durable runs. Start it with an event or with StartRun.`;
    }
    if (graph.calls.length === 0) return found;
    return calleesOf(this.deps.catalog, askerOf(call), { key, graph }).then((called) =>
      'callees' in called ? { ...found, callees: called.callees } : `it ${called.fault.message}.`,
    );
  }
}
