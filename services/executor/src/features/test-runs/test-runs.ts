import { checkedDefinition, failedPrecondition, invalid, invalidField } from '@penstock/api';
import { compileGraph, repliesOf, type Mocks } from '@penstock/graph';
import type { JsonObject } from '@penstock/json';
import {
  parsePayload,
  requirePermission,
  type Directory,
  type MemberCall,
} from '@penstock/service-kit';
import { type Limits } from '@penstock/validation';
import { calleesOf } from '../../gate/callees';
import type { FinishedRun, InlineRun, InlineRuns } from '../../gate/inline-runs';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import { compile } from '../../shared/catalog/compile';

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
    private readonly catalog: Catalog,
    private readonly runs: InlineRuns,
  ) {}

  async run(call: MemberCall, request: TestRequest): Promise<FinishedRun> {
    const pipeline = await this.pipelineOf(call, request);
    // What could be a gate runs as one. In any other graph, a call starts a child, which a test only reports.
    const found = pipeline.graph.durableNode
      ? undefined
      : await calleesOf(this.catalog, askerOf(call), pipeline);
    if (found && 'fault' in found && pipeline.isGate) {
      throw failedPrecondition(`"${pipeline.key}" cannot be a gate: it ${found.fault.message}.`);
    }
    const callees = found && 'callees' in found ? found.callees : undefined;
    const { replies: mocks, violations } = repliesOf(request.mocks, pipeline.graph, callees);
    if (violations.length > 0) throw invalid(violations);
    const { input, send } = request;
    return this.runs.run(call, {
      kind: 'TEST',
      pipeline: { ...pipeline, callees },
      input,
      mocks,
      onlySafeMethods: !send,
    });
  }

  private async pipelineOf(
    call: MemberCall,
    request: TestRequest,
  ): Promise<InlineRun['pipeline'] & { isGate: boolean }> {
    const { pipeline, definitionJson } = request;
    if (definitionJson === '') {
      if (pipeline === '') throw invalidField('pipeline', 'Name a pipeline, or send a definition.');
      const found = await this.directory.pipeline(call, pipeline, true);
      const stored = compile(found);
      if (!stored.code) return { ...stored, isGate: found.gate ?? false };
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
    return {
      id: saved?.id,
      key: saved?.key,
      trigger: saved?.trigger,
      graph,
      isGate: saved?.gate ?? false,
    };
  }
}
