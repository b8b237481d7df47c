/** Up to this many, searching for each in turn is the quicker way. */
const FEW = 16;
const HEAD_LENGTH = 4;

export type Found = [start: number, end: number, needle: string];

/** Strings to search for. The cost of a search grows with the text, and not with their number. */
export class Needles {
  shortest = Infinity;
  private readonly all = new Set<string>();
  /** The lengths of the needles that begin with each head. */
  private readonly lengths = new Map<string, Set<number>>();
  private readonly headLengths = new Set<number>();
  private indexed = 0;

  get size(): number {
    return this.all.size;
  }

  has(text: string): boolean {
    return this.all.has(text);
  }

  [Symbol.iterator]() {
    return this.all.values();
  }

  add(needle: string): void {
    this.all.add(needle);
    this.shortest = Math.min(this.shortest, needle.length);
  }

  findIn(text: string): Found[] {
    const found: Found[] = [];
    if (this.all.size <= FEW) {
      for (const needle of this.all) {
        for (let at = text.indexOf(needle); at !== -1; at = text.indexOf(needle, at + 1)) {
          found.push([at, at + needle.length, needle]);
        }
      }
      return found;
    }

    this.index();
    for (const headLength of this.headLengths) {
      for (let at = 0; at + headLength <= text.length; at++) {
        for (const length of this.lengths.get(text.slice(at, at + headLength)) ?? []) {
          const candidate = text.slice(at, at + length);
          if (this.all.has(candidate)) found.push([at, at + candidate.length, candidate]);
        }
      }
    }
    return found;
  }

  private index(): void {
    if (this.indexed === this.all.size) return;
    for (const needle of [...this.all].slice(this.indexed)) {
      const head = needle.slice(0, HEAD_LENGTH);
      this.headLengths.add(head.length);
      this.lengths.set(head, (this.lengths.get(head) ?? new Set<number>()).add(needle.length));
    }
    this.indexed = this.all.size;
  }
}
