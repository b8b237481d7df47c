// The paths of `penstock org update --redact`, such as `**.cardNumber` or `order.items.*.cpf`.
import { LRUCache } from 'lru-cache';

const [ANY_MEMBER, ANY_DEPTH] = [Symbol('*'), Symbol('**')];
type Segment = string | symbol;

const SEGMENT =
  /(?:^|(?<=.)\.)(?<name>\*\*?|[^.[\]*,\p{Cc}]+)|\[(?<index>\d+|\*)\]|\["(?<quoted>[^"\p{Cc}]+)"\]/uy;

/** Gives `undefined` for text that is not such a path, or that could only be a slip of the pen. */
export function parseRedactionPath(text: string): Segment[] | undefined {
  const segments: Segment[] = [];
  for (SEGMENT.lastIndex = 0; SEGMENT.lastIndex < text.length;) {
    const { name, index, quoted } = SEGMENT.exec(text)?.groups ?? {};
    const plain = name ?? index;
    if (quoted) segments.push(quoted);
    else if (plain === undefined || /^[\s'"]|[\s'"]$|^\$$/.test(plain)) return undefined;
    else segments.push(plain === '*' ? ANY_MEMBER : plain === '**' ? ANY_DEPTH : plain);
  }
  return segments.some((segment) => typeof segment === 'string') ? segments : undefined;
}

/** How far into the paths a place in a value is. Each is the rest of a path that may still match. */
export class PathState {
  readonly isMatch: boolean;
  private readonly rests: Segment[][];
  /** The members that some path names here. Every other member leads to the same state. */
  private readonly names: string[];
  private readonly named: (PathState | null)[] = [];
  private other: { state: PathState | null } | undefined;

  constructor(
    rests: Segment[][],
    private readonly known = new Map<string, PathState>(),
  ) {
    this.rests = withEmptyDepths(rests);
    this.isMatch = this.rests.some((rest) => rest.length === 0);
    this.names = this.rests.map(([first]) => first).filter((first) => typeof first === 'string');
  }

  /** Gives null if nothing at or below that member can match. All that is below a match matches. */
  below(name: string): PathState | null {
    if (this.isMatch) return this;
    const index = this.names.indexOf(name);
    if (index === -1) return (this.other ??= { state: this.after(undefined) }).state;
    return (this.named[index] ??= this.after(name));
  }

  private after(name: string | undefined): PathState | null {
    const rests = this.rests.flatMap((rest) => {
      if (rest[0] === ANY_DEPTH) return [rest];
      return rest[0] === ANY_MEMBER || (name !== undefined && rest[0] === name)
        ? [rest.slice(1)]
        : [];
    });
    if (rests.length === 0) return null;
    const byKey = new Map(rests.map((rest) => [keyOf(rest), rest]));
    const key = [...byKey.keys()].toSorted().join();
    const state = this.known.get(key) ?? new PathState([...byKey.values()], this.known);
    this.known.set(key, state);
    return state;
  }
}

/** `**` also stands for no depth at all. */
function withEmptyDepths(rests: Segment[][]): Segment[][] {
  return rests.flatMap((rest) =>
    rest[0] === ANY_DEPTH ? [rest, ...withEmptyDepths([rest.slice(1)])] : [rest],
  );
}

function keyOf(rest: Segment[]): string {
  return JSON.stringify(rest.map((each) => (typeof each === 'string' ? each : [each.description])));
}

const compiled = new LRUCache<string, PathState>({ max: 1000 });

export function compilePaths(paths: readonly string[]): PathState {
  const key = paths.join('\n');
  const state =
    compiled.get(key) ??
    new PathState(paths.map(parseRedactionPath).filter((each) => each !== undefined));
  compiled.set(key, state);
  return state;
}
