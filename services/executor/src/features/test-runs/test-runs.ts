import { checkedDefinition, failedPrecondition, invalidField } from '@penstock/api';
import { compileGraph } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import {
  parsePayload,
  requirePermission,
  type Directory,
  type MemberCall,
} from '@penstock/service-kit';
import { type Limits } from '@penstock/validation';
import type { FinishedRun, InlineRun, InlineRuns } from '../../gate/inline-runs';
import { compile } from '../../shared/catalog/compile';
import { repliesOf, type Mocks } from './mocks';

export interface TestRequest {
  /** An id or key. Empty for a draft that has never been saved. */
  pipeline: string;
  /** Empty to run what is saved. */
  definitionJson: string;
  input: JsonObject;
  mocks: Mocks;
  /** Whether a request that may change something is sent if it has no mock. */
  send: boolean;
}

/** Runs a saved graph or a draft on a sample, whether or not it is enabled. */
export class TestRuns {
  constructor(
    private readonly limits: Limits,
    private readonly directory: Directory,
    private readonly runs: InlineRuns,
  ) {}

  async run(call: MemberCall, request: TestRequest): Promise<FinishedRun> {
    const pipeline = await this.pipelineOf(call, request);
    const mocks = repliesOf(request.mocks, pipeline.graph);
    const { input, send } = request;
    return this.runs.run(call, { kind: 'TEST', pipeline, input, mocks, onlySafeMethods: !send });
  }

  private async pipelineOf(call: MemberCall, request: TestRequest): Promise<InlineRun['pipeline']> {
    const { pipeline, definitionJson } = request;
    if (definitionJson === '') {
      if (pipeline === '') throw invalidField('pipeline', 'Name a pipeline, or send a definition.');
      const stored = compile(await this.directory.pipeline(call, pipeline, true));
      if (!stored.code) return stored;
      throw failedPrecondition(`"${stored.key}" is code. Test it with penstock/testing.`);
    }

    // A draft can call out with the organization's secrets, just as a saved graph can.
    requirePermission(call, 'pipeline:write');
    const saved = pipeline === '' ? undefined : await this.directory.pipeline(call, pipeline);
    const { definition } = checkedDefinition(
      parsePayload(definitionJson, { field: 'definition', limits: this.limits }),
      this.limits,
      { gate: saved?.gate },
    );
    const graph = compileGraph(definition);
    return { id: saved?.id, key: saved?.key, trigger: saved?.trigger, graph };
  }
}
