import { failedPrecondition, type AskGateRequest } from '@penstock/api';
import { printJson, type JsonObject } from '@penstock/json';
import { checked, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { triggerRule } from '../../gate/calls';
import type { Gate, GateAnswer, GateGraph } from '../../gate/gate';
import { parseInput } from '../../gate/input';
import type { EffectStore } from '../../runs/store/effect-store';
import type { RunReader } from '../../runs/store/reader';
import type { Catalog } from '../../shared/catalog/catalog';
import { origins, redactorOfCall } from './origins';

interface GateHelperDependencies {
  catalog: Catalog;
  reader: RunReader;
  effects: EffectStore;
  gate: Gate;
}

/** The helper by which code asks a gate. A step that is retried gets the answer that it had. */
export function gateHelpers(
  { catalog, reader, effects, gate }: GateHelperDependencies,
  limits: Limits,
) {
  const { stepOf } = origins(reader);

  return {
    async askGate(request: AskGateRequest, call: MemberCall) {
      const { run, key } = await stepOf(call, request.origin);
      const { subject, correlationId, isDry } = run.spec;
      const { lineage } = run.spec.effects;
      const kept = await effects.recall<string>(lineage, key);
      if (kept) return { answerJson: kept };

      const { trigger } = checked(triggerRule, request);
      const pipeline = await gate.graphOf(call, { trigger });
      if (isDry && pipeline) requireQuiet(pipeline);
      const input = parseInput(request.inputJson, limits);
      const inputBytes = Buffer.byteLength(request.inputJson);
      const redactor = await redactorOfCall(catalog, run, request);
      const asRun = { ...call, caller: { ...call.caller, actor: `run:${run.id}` } };
      const answer = await gate.decide(asRun, pipeline, {
        input,
        inputBytes,
        subject,
        correlationId,
        isDry,
        redactor,
      });
      const result = resultOf(answer, input);
      const answerJson = redactor?.sealJson(result) ?? printJson(result);
      await effects.keep(lineage, [[key, answerJson]]);
      return { answerJson };
    },
  };
}

function requireQuiet({ key, graph, callees }: GateGraph): void {
  const nodes = [{ graph }, ...(callees?.values() ?? [])].flatMap((each) => each.graph.nodes);
  if (!nodes.some(({ type }) => type === 'http-request' || type === 'grpc-request')) return;
  throw failedPrecondition(`A dry run cannot ask "${key}", which sends requests.`);
}

/** What `runGate` gives. */
function resultOf(answer: GateAnswer, input: JsonObject) {
  const run = answer.verdict === 'SKIPPED' ? undefined : answer.run;
  return {
    verdict: answer.verdict.toLowerCase(),
    passed: !run || run.status === 'SUCCEEDED',
    reasons: run?.reasons ?? [],
    violations: run?.violations ?? [],
    output: run ? run.output : input,
    statusEntries: run?.statusEntries ?? [],
    emittedEvents: run?.emittedEvents ?? [],
    runId: run?.id ?? null,
  };
}
