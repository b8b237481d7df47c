import { unavailable } from '@penstock/api';
import { isJsonObject, parseOwnJson, printJson, REDACTED, type Json } from '@penstock/json';
import { isSealed, type DataKey } from './data-key';
import { compilePaths, type PathState } from './paths';
import { Scrubber } from './scrubber';

/** A shorter value would be found inside other words by chance, so it counts only as a whole word. */
const SHORTEST_INSIDE_WORDS = 6;

/** Where a step's result has what another party gave: a reply, a child, a person or an agent. */
const WRAPPED_MEMBERS = ['body', 'headers', 'output', 'data', 'structuredOutput', 'payload'];

export interface RedactorOptions {
  /** Needed to seal and to open. */
  key?: DataKey | undefined;
  /** Values that it has from whatever gave rise to its run. */
  values?: Iterable<string> | undefined;
  /** If false, it looks for no encoded echoes until it has noted a reply. That is quicker. */
  expectsEchoes?: boolean;
}

/**
 * Keeps one run's personal data out of all that is stored or shown. It notes the values that stand
 * at an organization's paths, and from then on redacts those wherever they stand. What the run
 * itself still needs, it seals.
 */
export class Redactor {
  private readonly root: PathState;
  private readonly scrubber = new Scrubber();
  private readonly noted = new Set<string>();
  private readonly key: DataKey | undefined;
  private expectsEchoes: boolean;

  constructor(
    readonly paths: string[],
    { key, values = [], expectsEchoes = true }: RedactorOptions = {},
  ) {
    this.root = compilePaths(paths);
    this.key = key;
    this.expectsEchoes = expectsEchoes;
    for (const value of values) this.add(value);
  }

  get values(): string[] {
    return [...this.noted];
  }

  /** Notes what stands at the paths in a payload, or in a value that is written at a place in one. */
  note(value: Json | undefined, at: readonly string[] = []): this {
    let state: PathState | null = this.root;
    for (const segment of at) state = state && state.below(segment);
    this.noteBelow(value, state);
    return this;
  }

  /** Notes a step's result, which may hold a partner's echo of an earlier value. */
  noteResult(result: Json | undefined): void {
    if (!this.expectsEchoes) {
      this.expectsEchoes = true;
      for (const value of this.noted) this.lookFor(value);
    }
    this.note(result);
    if (isJsonObject(result)) for (const name of WRAPPED_MEMBERS) this.note(result[name]);
  }

  /** The noted values that stand in a text, which must stay redacted wherever that text goes. */
  valuesIn(text: string): string[] {
    return this.scrubber.valuesIn(text);
  }

  text(text: string): string {
    return this.scrubber.text(text);
  }

  /** For text that has some characters swapped for others, one for one. `plain` is how it reads. */
  disguisedText(text: string, plain: string): string {
    return this.scrubber.disguisedText(text, plain);
  }

  /** Gives the same object if there is nothing to redact in it. */
  value(value: Json): Json {
    return this.scrubber.value(value, true, this.root);
  }

  /** For names and settings, which a short value could match by chance, and so break. */
  withoutLongValues<T extends Json>(value: T): T {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- only a long number changes its type
    return this.scrubber.value(value, false) as T;
  }

  seal(payload: string | Uint8Array): string {
    const bytes = Buffer.from(payload);
    return this.requireKey().seal({ bytes, values: this.valuesIn(bytes.toString()) });
  }

  /** Gives a payload that is not sealed as it is. */
  open(text: string): string {
    return isSealed(text) ? Buffer.from(this.openBytes(text)).toString() : text;
  }

  openBytes(sealed: string): Uint8Array {
    const { bytes, values } = this.requireKey().open(sealed);
    for (const value of values) this.add(value);
    return bytes;
  }

  sealJson(value: unknown): string {
    return this.seal(printJson(value));
  }

  // oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- whoever sealed it knows the shape
  openJson<T>(text: string): T {
    return parseOwnJson<T>(this.open(text));
  }

  private requireKey(): DataKey {
    if (this.key) return this.key;
    throw unavailable("The organization's data key has not arrived yet.");
  }

  private noteBelow(value: Json | undefined, state: PathState | null): void {
    if (!state || value === undefined || value === null || typeof value === 'boolean') return;
    if (Array.isArray(value)) {
      value.forEach((element, index) => this.noteBelow(element, state.below(String(index))));
    } else if (isJsonObject(value)) {
      for (const name of Object.keys(value)) this.noteBelow(value[name], state.below(name));
    } else if (state.isMatch) this.add(String(value));
  }

  private add(value: string): void {
    if (this.noted.has(value) || value.trim() === '' || value === REDACTED) return;
    this.noted.add(value);
    this.lookFor(value);
    if (value.includes('\r')) this.add(value.replace(/\r\n?/g, '\n'));
  }

  private lookFor(value: string): void {
    if (value.trim().length < SHORTEST_INSIDE_WORDS) this.scrubber.addWord(value.trim());
    else if (this.expectsEchoes) this.scrubber.add(value);
    else this.scrubber.addForm(value.trim(), value);
  }
}
