import { z } from 'zod';

// What Penstock reads of GitHub's objects, which deliveries and its API have alike.

/** Postgres keeps it as it is. */
const text = z
  .string()
  .transform((given) => given.replaceAll('\0', '').slice(0, 300).toWellFormed());
const optionalText = text.nullish().catch(undefined);
const time = z.iso.datetime({ offset: true }).transform(Date.parse).optional().catch(undefined);
const id = z.number().int().min(0).catch(0);

export const sha = z.string().regex(/^[\w-]{1,64}$/);
export const pullNumber = z.int32().min(1);
export const repositoryName = z.string().regex(/^[\w-][\w.-]{0,99}\/(?!\.\.?$)[\w.-]{1,100}$/);

/** One check's state on one commit. */
export interface Check {
  /** A new try of a check has the same key. */
  key: string;
  attempt: number;
  /** Null while it is pending. */
  conclusion: string | null;
  facts: {
    name: string;
    url: string | null;
    suite?: string | undefined;
    isSuite?: true;
    startedAt?: number | undefined;
    endedAt?: number | undefined;
  };
}

/** What a pull request's own object says. */
export const pullRequest = z
  .object({
    number: pullNumber.optional(),
    state: optionalText,
    updated_at: time,
    head: z.object({ sha, ref: optionalText }).optional(),
  })
  .transform(({ number, state, updated_at: at, head }) => ({
    number,
    head: head?.sha,
    branch: head?.ref ?? undefined,
    isClosed: state ? state === 'closed' : undefined,
    at,
  }));

export type PullRequestUpdate = z.output<typeof pullRequest>;

const progress = z.object({ id, status: optionalText, conclusion: optionalText });

function conclusionOf({ status, conclusion }: z.output<typeof progress>): string | null {
  return (status ?? 'completed') === 'completed' ? (conclusion ?? null) : null;
}

function suiteKey(suiteId: number): string {
  return `suite/${suiteId}`;
}

/** Two workflows may each have a job of one name, so a run is known by its suite too. */
export const checkRun = progress
  .extend({
    name: text.catch(''),
    html_url: optionalText,
    started_at: time,
    completed_at: time,
    check_suite: z.object({ id }).nullish(),
  })
  .transform((run): Check => {
    const suite = run.check_suite ? suiteKey(run.check_suite.id) : undefined;
    const facts = {
      name: run.name,
      url: run.html_url ?? null,
      suite,
      startedAt: run.started_at,
      endedAt: run.completed_at,
    };
    const key = `run/${run.check_suite?.id ?? 0}/${run.name}`;
    return { key, attempt: run.id, conclusion: conclusionOf(run), facts };
  });

export const checkSuite = progress
  .extend({ app: z.object({ name: optionalText, slug: optionalText }).nullish() })
  .transform((suite): Check => {
    const name = suite.app?.name ?? suite.app?.slug ?? 'check suite';
    const facts = { name, url: null, isSuite: true } as const;
    return { key: suiteKey(suite.id), attempt: suite.id, conclusion: conclusionOf(suite), facts };
  });

export const commitStatus = z
  .object({ id, context: text.catch('default'), state: text, target_url: optionalText })
  .transform(({ id: attempt, context: name, state, target_url: url }): Check => ({
    key: `status/${name}`,
    attempt,
    conclusion: state === 'pending' ? null : state,
    facts: { name, url: url ?? null },
  }));
