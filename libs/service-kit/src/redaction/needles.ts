/** Up to this many, searching for each in turn is the quicker way. */
const FEW = 16;
const HEAD_LENGTH = 4;

/** Penstock puts this sign where it has cut a long text short. */
const ELLIPSIS = '…';
/** No text is cut to less than this. */
const SHORTEST_CUT_TEXT = 64;

export type Found = [start: number, end: number, needle: string];

/** Strings to search for. The cost of a search grows with the text, and not with their number. */
export class Needles {
  shortest = Infinity;
  private readonly all = new Set<string>();
  /** The lengths of the needles that begin with each head. */
  private readonly lengths = new Map<string, Set<number>>();
  private readonly headLengths = new Set<number>();
  private indexed = 0;
  private byHead: Map<string, string[]> | undefined;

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
    this.shortest = Math.min(this.shortest, needle.length, SHORTEST_CUT_TEXT);
    this.byHead = undefined;
  }

  findIn(text: string): Found[] {
    const found =
      text.length >= SHORTEST_CUT_TEXT && text.includes(ELLIPSIS) ? this.cutIn(text) : [];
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

  /** The beginnings of needles that run up to an ellipsis. */
  private cutIn(text: string): Found[] {
    if (!this.byHead) {
      this.byHead = new Map();
      for (const needle of this.all) {
        const head = needle.slice(0, HEAD_LENGTH);
        if (!this.byHead.get(head)?.push(needle)) this.byHead.set(head, [needle]);
      }
    }
    const found: Found[] = [];
    for (let [at, end] = [0, text.indexOf(ELLIPSIS)]; end !== -1; at++) {
      if (at >= end) end = text.indexOf(ELLIPSIS, at + 1);
      // Half of a character that has been cut in two is written as U+FFFD.
      const isCutHere = (needle: string) =>
        needle.length > end - at && needle.startsWith(text.slice(at, end).replace(/\uFFFD$/, ''));
      const needle =
        at < end ? this.byHead.get(text.slice(at, at + HEAD_LENGTH))?.find(isCutHere) : undefined;
      if (needle === undefined) continue;
      found.push([at, end, needle]);
      at = end - 1;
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
