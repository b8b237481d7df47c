import type { PullRequestUpdate } from '../../triggers/webhooks/github/shapes';

const REMEMBERED_HEADS = 100;

/** What is known of a pull request. Stored rows hold the shape of its `facts`. */
export interface PullRequest {
  number: number;
  /** Empty until GitHub has said. */
  head: string;
  facts: {
    /** Its repository's name as GitHub writes it. */
    repository?: string;
    branch?: string | undefined;
    isClosed?: boolean | undefined;
    /** When GitHub last changed it. 0 if its own object has been seen without a time. */
    changedAt?: number;
    /** The heads that pushes have replaced. */
    replaced?: string[];
    /** The id of its last `github:checks.settled`. */
    settled?: string;
  };
}

export function replaceHead(pull: PullRequest, head: string, before = pull.head): void {
  const replaced = new Set([...(pull.facts.replaced ?? []), pull.head, before]);
  for (const each of ['', head]) replaced.delete(each);
  pull.facts.replaced = [...replaced].slice(-REMEMBERED_HEADS);
  pull.head = head;
}

/** Takes in a pull request's own object. Deliveries come in any order, so an older one changes nothing. */
export function learn(
  pull: PullRequest,
  update: PullRequestUpdate & { before?: string | undefined },
) {
  const { head, before, at, branch, isClosed } = update;
  const { changedAt = 0, replaced = [] } = pull.facts;
  if (!head || (at ?? Infinity) < changedAt) return;
  // GitHub's times are whole seconds, and a forced push can bring an earlier head back.
  const isNewer = (at ?? 0) > changedAt && changedAt > 0;
  if (replaced.includes(head) && !isNewer && before !== pull.head) return;
  replaceHead(pull, head, before);
  Object.assign(pull.facts, { changedAt: at ?? changedAt, branch, isClosed });
}

/** A check names the heads of its pull requests, which serves until their own objects are seen. */
export function guess(pull: PullRequest, head: string | undefined, checked: string): void {
  const { changedAt, replaced = [] } = pull.facts;
  const likely = head ?? (pull.head || checked);
  if (changedAt === undefined && !replaced.includes(likely)) replaceHead(pull, likely);
}
