import type { RE2JS } from 're2js';
import { compilePattern } from '../logic/patterns';
import type { Scope } from '../runtime/scope';
import { invalidValue, tooLarge } from '../runtime/step-error';
import { asText } from '../templates/template';
import { countCharacters, normalized } from '../values/text';
import {
  argumentOf,
  asSpelt,
  listArgument,
  parsedArgument,
  required,
  speltArgument,
  textArgument,
  wholeArgument,
  type Argument,
  type FormulaFunction,
} from './arguments';

/** What a run pays for each match that `replace` finds. */
const MATCH_WORK = 20;

/** Pays for a text that is about to be made, unless it would be too long. */
function allow({ run }: Scope, length: number): void {
  if (length > run.limits.maxPayloadBytes) throw tooLarge("A formula's text", run.limits);
  run.work.spend(length / 16);
}

function joined(scope: Scope, parts: string[], separator: string): string {
  allow(
    scope,
    parts.reduce((length, part) => length + part.length + separator.length, 0),
  );
  return parts.join(separator);
}

/** Code points after NFC, as `length` counts them. */
function charactersOf({ run }: Scope, text: string): string[] {
  run.work.spend(text.length);
  return Array.from(normalized(text));
}

function changing(change: (text: string) => string, argument = textArgument): FormulaFunction {
  return {
    arity: [1, 1],
    compile(text) {
      const read = argument(text);
      return (scope) => change(read(scope));
    },
  };
}

function affix(method: 'startsWith' | 'endsWith'): FormulaFunction {
  return {
    arity: [2, 2],
    compile(text, part) {
      const [readText, readPart] = [textArgument(text), textArgument(part)];
      return (scope) => normalized(readText(scope))[method](normalized(readPart(scope)));
    },
  };
}

/** Gives the pattern for a text, once the run has paid for searching that. */
function patternArgument(pattern: Argument): (scope: Scope, text: string) => RE2JS {
  const read = parsedArgument(pattern, (source) => compilePattern(source, false));
  return (scope, text) => {
    const compiled = read(scope);
    scope.run.work.spend(text.length * (1 + compiled.programSize() / 16));
    return compiled;
  };
}

const replace: FormulaFunction = {
  arity: [3, 3],
  work: 20,
  compile(text, pattern, by) {
    const [readText, readBy] = [textArgument(text), speltArgument(by)];
    const patternFor = patternArgument(pattern);
    // Text that comes from the data stays text, whatever dollar signs it has.
    const namesGroups = typeof by.constant === 'string' && /\$[1-9]/.test(by.constant);
    return (scope) => {
      const [whole, replacement] = [normalized(readText(scope)), readBy(scope)];
      const matcher = patternFor(scope, whole).matcher(whole);
      const group = (written: string, number: string) =>
        Number(number) > matcher.groupCount() ? written : (matcher.group(Number(number)) ?? '');
      const parts: string[] = [];
      let copied = 0;
      while (matcher.find()) {
        scope.run.work.spend(MATCH_WORK);
        const filled = namesGroups ? replacement.replace(/\$([1-9])/g, group) : replacement;
        parts.push(whole.slice(copied, matcher.start()), filled);
        copied = matcher.end();
      }
      return joined(scope, [...parts, whole.slice(copied)], '');
    };
  },
};

const anyAsText = argumentOf('a value', (value) => asSpelt(value) ?? asText(value));

export const TEXT_FUNCTIONS: Record<string, FormulaFunction> = {
  trim: changing((text) => text.trim()),
  lower: changing((text) => text.toLowerCase()),
  upper: changing((text) => text.toUpperCase()),
  digits: changing((text) => text.replace(/\D+/g, ''), speltArgument),
  startsWith: affix('startsWith'),
  endsWith: affix('endsWith'),
  replace,

  text: {
    arity: [1, 1],
    compile(value) {
      const read = anyAsText(value);
      return (scope) => {
        const text = read(scope);
        scope.run.work.spend(text.length / 4);
        return text;
      };
    },
  },

  concat: {
    arity: [1, Infinity],
    compile(...parts) {
      const readers = parts.map(speltArgument);
      return (scope) =>
        joined(
          scope,
          readers.map((read) => read(scope)),
          '',
        );
    },
  },

  join: {
    arity: [2, 2],
    compile(list, separator) {
      const [readList, readSeparator] = [listArgument(list), textArgument(separator)];
      return (scope) => {
        const elements = readList(scope);
        scope.run.work.spend(2 * elements.length);
        const parts = elements.map((element, index) =>
          required(element, `${list.name}[${index}]`, 'text or a number', asSpelt),
        );
        return joined(scope, parts, readSeparator(scope));
      };
    },
  },

  split: {
    arity: [2, 2],
    compile(text, separator) {
      const [readText, readSeparator] = [textArgument(text), textArgument(separator)];
      return (scope) => {
        const [whole, between] = [readText(scope), readSeparator(scope)];
        if (between === '') return charactersOf(scope, whole);
        const parts = normalized(whole).split(normalized(between));
        scope.run.work.spend(parts.length);
        return parts;
      };
    },
  },

  substring: {
    arity: [2, 3],
    compile(text, start, end?: Argument) {
      const [readText, readStart] = [textArgument(text), wholeArgument(start, 0, Infinity)];
      const readEnd = end && wholeArgument(end, 0, Infinity);
      return (scope) =>
        charactersOf(scope, readText(scope)).slice(readStart(scope), readEnd?.(scope)).join('');
    },
  },

  padStart: {
    arity: [3, 3],
    compile(text, length, fill) {
      const [readText, readFill] = [speltArgument(text), speltArgument(fill)];
      const readLength = wholeArgument(length, 0, Infinity);
      return (scope) => {
        const whole = readText(scope);
        const lacking = Math.max(0, readLength(scope) - countCharacters(whole));
        const filling = charactersOf(scope, readFill(scope));
        if (filling.length === 0) throw invalidValue(`${fill.name} is empty, so it cannot pad`);
        allow(scope, lacking + whole.length);
        const repeated = filling.join('').repeat(Math.floor(lacking / filling.length));
        return repeated + filling.slice(0, lacking % filling.length).join('') + whole;
      };
    },
  },

  matches: {
    arity: [2, 2],
    work: 10,
    compile(text, pattern) {
      const [readText, patternFor] = [speltArgument(text), patternArgument(pattern)];
      return (scope) => {
        const whole = normalized(readText(scope));
        return patternFor(scope, whole).test(whole);
      };
    },
  },
};
