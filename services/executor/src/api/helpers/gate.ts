import { failedPrecondition, type AskGateRequest } from '@penstock/api';
import { printJson, type JsonObject } from '@penstock/json';
import { checked, type MemberCall } from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { triggerRule } from '../../gate/calls';
import type { Gate, GateAnswer } from '../../gate/gate';
import { parseInput } from '../../gate/input';
import type { EffectStore } from '../../runs/store/effect-store';
import type { RunReader } from '../../runs/store/reader';
import { askerOf, type Catalog } from '../../shared/catalog/catalog';
import { origins } from './origins';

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

  async function requireQuiet(call: MemberCall, trigger: string): Promise<void> {
    const asked = await catalog.graphOn(askerOf(call), trigger);
    if (!asked?.graph.nodes.some(({ type }) => type === 'http-request')) return;
    throw failedPrecondition(`A dry run cannot ask "${asked.key}", which sends requests.`);
  }

  return {
    async askGate(request: AskGateRequest, call: MemberCall) {
      const { run, key } = await stepOf(call, request.origin);
      const { subject, correlationId, isDry } = run.spec;
      const { lineage } = run.spec.effects;
      const kept = await effects.recall<string>(lineage, key);
      if (kept) return { answerJson: kept };

      const { trigger } = checked(triggerRule, request);
      if (isDry) await requireQuiet(call, trigger);
      const input = parseInput(request.inputJson, limits);
      const inputBytes = Buffer.byteLength(request.inputJson);
      const asRun = { ...call, caller: { ...call.caller, actor: `run:${run.id}` } };
      const answer = await gate.ask(asRun, { trigger, input, inputBytes, subject, correlationId });
      const answerJson = printJson(resultOf(answer, input));
      await effects.keep(lineage, [[key, answerJson]]);
      return { answerJson };
    },
  };
}

/** What `runGate` gives. */
function resultOf(answer: GateAnswer, input: JsonObject) {
  const run = answer.verdict === 'SKIPPED' ? undefined : answer.run;
  return {
    verdict: answer.verdict.toLowerCase(),
    passed: !run || run.status === 'SUCCEEDED',
    reasons: run?.reasons ?? [],
    output: run ? run.output : input,
    statusEntries: run?.statusEntries ?? [],
    emittedEvents: run?.emittedEvents ?? [],
    runId: run?.id ?? null,
  };
}
