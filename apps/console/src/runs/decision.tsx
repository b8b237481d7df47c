import { Stack, Text } from '@mantine/core';
import type { RunDocument, StepDocument } from '@penstock/api';
import { evaluateCondition, StepError } from '@penstock/graph';
import { isJsonObject, printJson, type Json, type JsonObject } from '@penstock/json';
import { Check, CircleHelp, Minus, X } from 'lucide-react';
import { isSame } from '../editor/merge';
import { listOf, objectOf, textOf } from '../forms/schema';
import { conditionInWords } from '../graph/condition-words';
import { useVariables, valuesByName } from '../pipelines/queries';
import type { Tone } from '../ui/tones';
import { dataSeenBy, type Place } from './data-seen';

const LOOKS = new Map<Json | undefined, { icon: typeof Check; tone: Tone; label: string }>([
  [true, { icon: Check, tone: 'good', label: 'Holds' }],
  [false, { icon: X, tone: 'bad', label: 'Does not hold' }],
  ['unknown', { icon: CircleHelp, tone: 'warn', label: 'Unknown' }],
]);
const UNCHECKED = { icon: Minus, tone: 'quiet', label: 'Not on record' };

export const isDecision = ({ type }: StepDocument) => ['validate', 'if', 'switch'].includes(type);

/** Gives what one part of a condition has found, if that can be known. */
type Evaluate = (
  part: JsonObject,
) => { result: Json | undefined; findings: JsonObject[] } | undefined;

interface Props {
  step: StepDocument;
  run: RunDocument;
  /** Without its node, only the parts that decided the step are known. */
  place: Place | undefined;
}

/** Each part of the conditions that decided a step, with the values that it saw. */
export function Decision({ step, run, place }: Props) {
  const stored = useVariables().data;
  if (!isDecision(step)) return null;
  const [output, config] = [objectOf(step.output), objectOf(place?.node?.config)];
  const cases = output.cases === undefined ? [output] : listOf(output.cases).map(objectOf);
  const written = config.cases === undefined ? [config] : listOf(config.cases).map(objectOf);
  // A run does not record its variables, so only a test is taken to have had the present ones.
  const variables = run.kind === 'TEST' ? valuesByName(stored) : undefined;
  return (
    <Stack gap={4}>
      {cases.map(({ label, decidedBy }, index) => {
        const findings = listOf(decidedBy).map(objectOf);
        const conditions = written[index]?.conditions ?? written[index]?.when;
        const evaluate = evaluatorFor(findings, (part) => place && dataSeenBy(part, place, run), {
          variables,
          startedAt: run.startedAt ?? '',
        });
        return (
          <Stack key={index} gap={4}>
            {label !== undefined && (
              <Text size="sm" fw={560}>
                {textOf(label)}
              </Text>
            )}
            {isJsonObject(conditions) ? (
              <Part condition={conditions} evaluate={evaluate} />
            ) : (
              findings.map((finding, number) => (
                <Line
                  key={number}
                  words={conditionInWords(finding)}
                  result={finding.result}
                  values={valuesIn(finding)}
                />
              ))
            )}
          </Stack>
        );
      })}
    </Stack>
  );
}

/** A step stops at the part that decides it, so the other parts are decided here, on the same data. */
function evaluatorFor(
  recorded: JsonObject[],
  dataFor: (part: JsonObject) => JsonObject | undefined,
  { variables, startedAt }: { variables: Record<string, string> | undefined; startedAt: string },
): Evaluate {
  return (part) => {
    const data = dataFor(part);
    const isReadable =
      data !== undefined &&
      !/\$(?:event|run|error)/.test(printJson(part)) &&
      (variables !== undefined || !printJson(part).includes('$vars'));
    try {
      if (isReadable) {
        return evaluateCondition(part, { input: data, variables: variables ?? {}, startedAt });
      }
    } catch (error) {
      if (!(error instanceof StepError)) throw error;
    }
    const own = recorded.filter(
      (each) =>
        part.formula !== undefined ||
        (each.field === part.field &&
          each.op === part.op &&
          (part.value === undefined || isSame(each.value, part.value))),
    );
    return own.length > 0
      ? { result: own.length === 1 && !part.formula ? own[0]?.result : undefined, findings: own }
      : undefined;
  };
}

function Part({
  condition,
  evaluate,
  isNegated = false,
}: {
  condition: JsonObject;
  evaluate: Evaluate;
  isNegated?: boolean;
}) {
  const { all, any, not } = condition;
  if (not !== undefined) {
    return <Part condition={objectOf(not)} evaluate={evaluate} isNegated={!isNegated} />;
  }
  if (all !== undefined || any !== undefined) {
    // "Not all" holds if any part does not, so each part is shown negated under the other heading.
    const needsAll = (all !== undefined) !== isNegated;
    return (
      <Stack gap={4} className="inset">
        <Text size="xs" c="dimmed">
          {needsAll ? 'All of these' : 'Any of these'}
        </Text>
        {listOf(all ?? any).map((part, index) => (
          <Part key={index} condition={objectOf(part)} evaluate={evaluate} isNegated={isNegated} />
        ))}
      </Stack>
    );
  }
  const { result, findings = [] } = evaluate(condition) ?? {};
  const words = conditionInWords(isNegated ? { not: condition } : condition);
  const values = findings.map((finding) => valuesIn(finding, condition)).join('\n');
  return (
    <Line
      words={words}
      result={isNegated && typeof result === 'boolean' ? !result : result}
      values={values}
    />
  );
}

function valuesIn(
  { field, actual = null, value = null, why }: JsonObject,
  condition?: JsonObject,
): string {
  if (why) return textOf(why);
  const inWords = (seen: Json) => (seen === null ? 'missing' : printJson(seen));
  const subject = !condition || condition.field === field ? 'It' : textOf(field);
  const other =
    condition?.valueFrom === undefined
      ? ''
      : `, and ${textOf(condition.valueFrom)} is ${inWords(value)}`;
  return `${subject} is ${inWords(actual)}${other}`;
}

function Line({
  words,
  result,
  values,
}: {
  words: string;
  result: Json | undefined;
  values: string;
}) {
  const { icon: Icon, tone, label } = LOOKS.get(result) ?? UNCHECKED;
  return (
    <div className="finding" data-tone={tone}>
      <Icon size={14} role="img" aria-label={label} />
      <div>
        {words}
        <Text inherit c="dimmed" className="prose">
          {values || 'It did not decide the step, and what it saw is not on record.'}
        </Text>
      </div>
    </div>
  );
}
