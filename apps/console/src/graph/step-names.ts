import { everyNode } from '@penstock/graph';
import { titleOf, type Definition } from './model';

// The server's sentences name a step by its id, as the API does. The console says the step's name.

/** The names of a definition's steps, by the ids that history has for them. */
export type StepTitles = Map<string, string>;

const BEFORE_ID =
  /No row of |Cannot decide |is a gate, and |an edge from |edge leaves |whichever way |could begin at (?:"[^"]+", )*/;
const AFTER_ID =
  / is unreachable| answers "error"|, at index \d| has not been undone| has no answer on record| would /;

/** The words around an id tell it from a quoted value, which may be spelled the same. */
const QUOTED_ID = new RegExp(
  `(?=")(?:(?<=${BEFORE_ID.source})"[^"]+"|^"[^"]+"(?=${AFTER_ID.source}))`,
  'g',
);

export function stepTitlesIn(definition: Definition): StepTitles {
  return new Map(
    [...everyNode(definition ?? null)].map(({ fullId, node }) => [fullId, titleOf(node)]),
  );
}

export function namesStep(message: string): boolean {
  return message.search(QUOTED_ID) >= 0;
}

/** An id stays as it is if steps in different nested graphs have it under different names. */
export function withStepTitles(message: string, titles: StepTitles | undefined): string {
  return message.replace(QUOTED_ID, (quoted) => {
    const id = quoted.slice(1, -1);
    const fitting = [...(titles ?? [])].filter(([fullId]) => `/${fullId}`.endsWith(`/${id}`));
    const [title, ...others] = new Set(fitting.map(([, each]) => each));
    return title && others.length === 0 ? `"${title}"` : quoted;
  });
}
