import { printJson, type Json } from '@penstock/json';
import { listOf, objectOf, textOf } from '../forms/schema';

/** Each operator as a person would say it. A leading "!" is its form with `value: false`. */
export const OPERATOR_WORDS = new Map([
  ['eq', 'is'],
  ['ne', 'is not'],
  ['gte', 'is at least'],
  ['gt', 'is more than'],
  ['lte', 'is at most'],
  ['lt', 'is less than'],
  ['in', 'is one of'],
  ['nin', 'is none of'],
  ['exists', 'is present'],
  ['!exists', 'is missing'],
  ['empty', 'is empty'],
  ['!empty', 'is not empty'],
  ['contains', 'contains'],
  ['regex', 'matches'],
  ['some', 'has an element where'],
  ['every', 'has only elements where'],
]);

export const isFlag = (op: string) => /^!?(?:exists|empty)$/.test(op);

export function operatorOf({ op, value }: { op?: Json; value?: Json }): string {
  return isFlag(textOf(op)) && value === false ? `!${textOf(op)}` : textOf(op);
}

export function conditionInWords(condition: Json | undefined, isInner = false): string {
  const { all, any, not, formula, field, value, valueFrom, where, op } = objectOf(condition);
  if (formula !== undefined) return textOf(formula);
  if (not !== undefined) return `not (${conditionInWords(not)})`;
  if (all !== undefined || any !== undefined) {
    const parts = listOf(all ?? any).map((each) => conditionInWords(each, true));
    const joined = parts.join(all ? ' and ' : ' or ');
    return isInner && parts.length > 1 ? `(${joined})` : joined;
  }
  if (!field) return '';
  const operator = operatorOf({ op, value });
  const start = `${textOf(field)} ${OPERATOR_WORDS.get(operator) ?? operator}`;
  if (isFlag(operator)) return start;
  // What a step has recorded of a list does not repeat the condition on its elements.
  if (value === null && /^(?:some|every)$/.test(operator)) return `${start} the condition holds`;
  if (where !== undefined) return `${start} ${conditionInWords(where, true)}`;
  return `${start} ${value === undefined ? textOf(valueFrom) : printJson(value)}`;
}
