import { convertNumbers, hasLostDigits } from './originals';
import { parseJson } from './parse';
import { isLongInteger, printPlain } from './plain';
import type { ExactNumber } from './value';

/** Code does not arrive at a double with this many significant digits by chance. */
const DISTINCTIVE_DIGITS = 15;

/** The ways in which one double has been written, by the name of the member that held it. */
type Spellings = Map<string, Set<string>>;

/**
 * Reads JSON for one piece of users' code, and prints what that code gives back, so that a number
 * which it passes on comes out as it went in.
 *
 * An integer past 2^53 is a bigint. Any other number is the nearest double. Where that has lost
 * digits, they are printed again wherever the double can be recognized: in the object that it came
 * in, under the name that it came under, or anywhere if the double itself is distinctive. If two
 * numbers have the same double and these signs do not tell them apart, the double is printed.
 */
export class LosslessJson {
  private readonly spellings = new Map<number, Spellings>();
  /** Most code never meets a number that loses digits, and its documents are never indexed. */
  private readonly unindexed: string[] = [];
  private hasRounded = false;

  /** It recognizes the numbers of `outer` too, and adds none to them. */
  constructor(private readonly outer?: LosslessJson) {}

  parse(text: string): unknown {
    const value = convertNumbers(parseJson(text), (number) => {
      if (isLongInteger(number)) return BigInt(String(number));
      if (typeof number === 'number') return number;
      const double = Number(number.text);
      this.hasRounded ||= hasLostDigits(number, double);
      return double;
    });
    this.unindexed.push(text);
    return value;
  }

  print(value: unknown): string {
    return printPlain(value, (number, name) => this.originalOf(number, name));
  }

  /**
   * Prints a value that code will read back. A double past 2^53 gets a decimal point, so that it
   * does not come back as a bigint.
   */
  printToKeep(value: unknown): string {
    return printPlain(
      value,
      (number, name) =>
        this.originalOf(number, name) ?? (isLongInteger(number) ? `${number}.0` : undefined),
    );
  }

  private originalOf(number: number, name: string): string | undefined {
    if (!this.hasRounded && !this.outer?.hasRounded) return undefined;
    const both = [this.spellingsOf(number), this.outer?.spellingsOf(number)];
    const known = both.filter((spellings) => spellings !== undefined);
    const named = known.flatMap((spellings) => [...(spellings.get(name) ?? [])]);
    const candidates =
      named.length === 0 && isDistinctive(number)
        ? known.flatMap((spellings) => [...spellings.values()].flatMap((texts) => [...texts]))
        : named;
    const [text, ...others] = new Set(candidates);
    const isOnlyOne = others.length === 0 && Object.is(Number(text), number);
    return isOnlyOne && text !== String(number) ? text : undefined;
  }

  private spellingsOf(number: number): Spellings | undefined {
    for (const text of this.unindexed.splice(0)) {
      convertNumbers(parseJson(text), (each, name) => this.index(each, name));
    }
    return this.spellings.get(number);
  }

  private index(number: number | ExactNumber, name: string): number | ExactNumber {
    if (isLongInteger(number)) return number;
    const double = Number(String(number));
    const text = String(hasLostDigits(number, double) ? number : double);
    const spellings: Spellings = this.spellings.get(double) ?? new Map();
    spellings.set(name, (spellings.get(name) ?? new Set<string>()).add(text));
    this.spellings.set(double, spellings);
    return number;
  }
}

function isDistinctive(number: number): boolean {
  return number.toExponential().replace(/e.*|\D/g, '').length >= DISTINCTIVE_DIGITS;
}
