import { compileInputCheck } from '@penstock/api/input-check';
import { JsonError, parsePlain } from '@penstock/json';
import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import { briefTest } from '@penstock/service-kit/requests/patterns';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import type { Schema } from './sendable';

export type Verdict = { output: unknown } | { mistakes: string[] };

/** Throws if it is not a JSON Schema. */
export function judgeFor(schema: Schema): (text: string) => Verdict {
  const check = compiled(schema);
  return (text) => {
    const answer = readJson(text, parsePlain);
    if (!answer) {
      return { mistakes: ['output: This is missing. The answer must be one JSON object.'] };
    }
    const violations = check(answer.value, 'output');
    return violations.length === 0
      ? // A copy, so that a long integer that has fitted as a string stays one.
        { output: structuredClone(answer.value) }
      : { mistakes: violations.map(({ path, message }) => `${path}: ${message}`) };
  };
}

function compiled(schema: Schema) {
  try {
    return compileInputCheck(schema, briefTest(), fullFormats);
  } catch (error) {
    throw failure(BAD_CONFIGURATION, `outputSchema is not a JSON Schema: ${String(error)}`);
  }
}

/** The whole text comes first, so backticks inside a string are never taken for a fence. */
export function readJson<T>(text: string, parse: (json: string) => T): { value: T } | undefined {
  const unthinking = text.replace(/^\s*<think>[^]*?<\/think>/, '');
  const braced = unthinking.slice(unthinking.indexOf('{'), unthinking.lastIndexOf('}') + 1);
  const fences = [...unthinking.matchAll(/^```(?:json)?[ \t]*\r?\n([^]*?)^```/gim)];
  // Of several, none is taken on a guess.
  const fenced = fences.length === 1 ? (fences[0]?.[1] ?? '') : '';
  for (const candidate of [text, braced, fenced]) {
    try {
      return { value: parse(candidate) };
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
    }
  }
  return undefined;
}

export function correctionOf(mistakes: string[]): string {
  const list = mistakes.map((mistake) => `- ${mistake}`).join('\n');
  return `Your answer cannot be used:\n${list}\nGive the whole answer again, corrected, as one JSON object.`;
}
