import { isJsonObject, printJson, REDACTED, type Json, type JsonObject } from '@penstock/json';
import { echoesOf, reprinted } from './echoes';
import { Needles, type Found } from './needles';
import { occurrences } from './occurrences';
import type { PathState } from './paths';

/** A shorter value stands inside other numbers by chance. */
const SHORTEST_INSIDE_NUMBER = 8;

const IS_IN_WORD = /[\p{L}\p{N}]/u;

/** Puts `[redacted]` in the place of some values, wherever they stand: secrets, or personal data. */
export class Scrubber {
  private readonly forms = new Needles();
  private readonly words = new Needles();
  private readonly documents = new Set<string>();
  /** The value that each form stands for. */
  private readonly valuesByForm = new Map<string, string>();

  get isEmpty(): boolean {
    return this.forms.size + this.words.size === 0;
  }

  /** Looks for a value in any form that an echo gives it. */
  add(value: string): void {
    const document = reprinted(value);
    if (document) this.documents.add(document);
    for (const form of [value, document, ...echoesOf(value)]) if (form) this.addForm(form, value);
  }

  /** Looks for a value only as it is written or escaped, which takes far less to prepare. */
  addForm(form: string, value = form): void {
    this.forms.add(form);
    this.valuesByForm.set(form, value);
  }

  /** Looks for a value that is so short that it counts only as a whole word. */
  addWord(word: string): void {
    this.words.add(word);
  }

  /** The values that stand in a text. */
  valuesIn(text: string): string[] {
    const found = this.find(text, true).map(([, , form]) => this.valuesByForm.get(form) ?? form);
    return [...new Set(found)];
  }

  text(text: string, withWords = true): string {
    if (text.length < this.forms.shortest && text.length < this.words.shortest) return text;
    return replaced(text, this.find(text, withWords));
  }

  /** For text that has some characters swapped for others, one for one. `plain` is how it reads. */
  disguisedText(text: string, plain: string): string {
    return replaced(text, this.find(plain, true));
  }

  /** For a header's name, which has lost its letter case. */
  lowerCaseText(text: string): string {
    const forms = new Needles();
    for (const form of this.forms) forms.add(form.toLowerCase());
    return replaced(text, occurrences(text, forms));
  }

  /**
   * Gives the same object wherever nothing in it has changed. With `paths`, it also replaces whatever
   * stands at those, including what cannot be found by its value.
   */
  value(value: Json, withWords = true, paths: PathState | null = null): Json {
    if (value === null || (!paths && this.isEmpty)) return value;
    if (paths?.isMatch) return REDACTED;
    if (typeof value === 'string') return this.text(value, withWords);
    if (typeof value === 'boolean') return value;
    if (!Array.isArray(value) && !isJsonObject(value)) {
      return this.hasNumber(String(value), withWords) ? REDACTED : value;
    }
    if (this.documents.size > 0 && this.documents.has(printJson(value))) return REDACTED;
    return Array.isArray(value)
      ? this.list(value, withWords, paths)
      : this.object(value, withWords, paths);
  }

  private list(list: Json[], withWords: boolean, paths: PathState | null): Json[] {
    let changed = list;
    for (let index = 0; index < list.length; index++) {
      const element = list[index] ?? null;
      const next = this.value(element, withWords, paths && paths.below(String(index)));
      if (next === element) continue;
      if (changed === list) changed = [...list];
      changed[index] = next;
    }
    return changed;
  }

  private object(object: JsonObject, withWords: boolean, paths: PathState | null): JsonObject {
    let changed = object;
    let isRenamed = false;
    for (const name of Object.keys(object)) {
      isRenamed ||= this.text(name, false) !== name;
      const member = object[name] ?? null;
      const next = this.value(member, withWords, paths && paths.below(name));
      if (next === member) continue;
      if (changed === object) changed = { ...object };
      changed[name] = next;
    }
    if (!isRenamed) return changed;
    return Object.fromEntries(
      Object.entries(changed).map(([name, member]) => [this.text(name, false), member]),
    );
  }

  private hasNumber(digits: string, withWords: boolean): boolean {
    if (digits.length < this.forms.shortest && digits.length < this.words.shortest) return false;
    if (this.forms.has(digits) || (withWords && this.words.has(digits))) return true;
    if (digits.length <= SHORTEST_INSIDE_NUMBER) return false;
    return this.forms.findIn(digits).some(([start, end]) => end - start >= SHORTEST_INSIDE_NUMBER);
  }

  private find(text: string, withWords: boolean): Found[] {
    const found = occurrences(text, this.forms);
    if (!withWords || this.words.size === 0) return found;
    const isWhole = ([start, end]: Found) =>
      !IS_IN_WORD.test(text.charAt(start - 1) + text.charAt(end));
    return found.concat(occurrences(text, this.words).filter(isWhole));
  }
}

function replaced(text: string, found: Found[]): string {
  if (found.length === 0) return text;
  let redacted = '';
  let copied = 0;
  for (const [start, end] of found.toSorted(([left], [right]) => left - right)) {
    if (start >= copied) redacted += text.slice(copied, start) + REDACTED;
    copied = Math.max(copied, end);
  }
  return redacted + text.slice(copied);
}
