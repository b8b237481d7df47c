import { failedPrecondition, notFound, subjectDocument, type SubjectDocument } from '@penstock/api';
import type { JsonObject } from '@penstock/json';
import type { MemberCall, ServiceContext } from '@penstock/service-kit';
import { askerOf, type Catalog } from '../shared/catalog/catalog';
import type { FinishedRun, InlineRuns } from './inline-runs';

export interface GateQuestion {
  trigger: string;
  input: JsonObject;
  inputBytes: number;
  subject?: SubjectDocument | null | undefined;
  correlationId?: string | null | undefined;
  requirePipeline?: boolean | null | undefined;
}

export type GateAnswer =
  { verdict: 'SKIPPED' } | ({ verdict: 'ALLOWED' | 'REJECTED' | 'ERRORED' } & FinishedRun);

/**
 * Answers "may this happen?" by running the trigger's graph. It publishes nothing of the graph's.
 */
export class Gate {
  constructor(
    private readonly context: Pick<ServiceContext, 'metrics'>,
    private readonly catalog: Catalog,
    private readonly runs: InlineRuns,
  ) {}

  async ask(call: MemberCall, question: GateQuestion): Promise<GateAnswer> {
    const answer = await this.decide(call, question);
    this.context.metrics.verdicts.inc({ verdict: answer.verdict });
    return answer;
  }

  private async decide(call: MemberCall, question: GateQuestion): Promise<GateAnswer> {
    const { trigger, input, inputBytes, subject, correlationId, requirePipeline } = question;
    const { graph: pipeline, listeners } = await this.catalog.triggered(askerOf(call), trigger);
    if (!pipeline) {
      if (listeners[0]) {
        throw failedPrecondition(
          `"${listeners[0].key}" lists the trigger "${trigger}", but it is code, and code cannot be a gate. ` +
            'Save a graph under this trigger.',
        );
      }
      if (requirePipeline) throw notFound('enabled pipeline with the trigger', trigger);
      return { verdict: 'SKIPPED' };
    }
    const { durableNode } = pipeline.graph;
    if (durableNode) {
      throw failedPrecondition(
        `"${pipeline.key}" cannot be a gate: its node "${durableNode.id}" is a ${durableNode.type}, ` +
          'which runs only in durable runs. Start it with an event or with StartRun.',
      );
    }

    const { run, json } = await this.runs.run(call, {
      kind: 'GATE',
      pipeline,
      input,
      inputBytes,
      subject: subjectDocument(subject ?? undefined),
      correlationId,
    });
    if (run.status === 'SUCCEEDED') return { verdict: 'ALLOWED', run, json };
    return { verdict: run.errorClass === 'rejected' ? 'REJECTED' : 'ERRORED', run, json };
  }
}
