import {
  reportRunSummary,
  restate,
  runAgent,
  subscribeResource,
  withInputSchema,
  type PullRequest,
} from 'penstock/sdk';
import { z } from 'zod';

const MOST_TRIES = 3;
const DAY_MS = 86_400_000;

const ticketSchema = z.object({ id: z.coerce.string(), text: z.string() });

interface Settled {
  headSha: string;
  conclusion: 'success' | 'failure';
  checks: { name: string; conclusion: string }[];
}

/** Waits for the checks of the commit that the agent has pushed. It gives nothing after a day. */
async function checksOf(ctx: restate.Context, { repository, number, headSha }: PullRequest) {
  const events = await subscribeResource<Settled>(ctx, `github:pr:${repository}#${number}`, {
    name: 'checks',
    expiresAtMs: (await ctx.date.now()) + DAY_MS,
    // Quick checks may have ended already.
    sinceMs: 0,
  });
  for (;;) {
    const news = await events.next();
    if (news.kind === 'timeout') return undefined;
    const settled = news.events.findLast(
      ({ name, payload }) => name === 'github:checks.settled' && payload.headSha === headSha,
    );
    if (settled) return settled.payload;
  }
}

export default restate.service({
  name: 'fix-ticket',
  handlers: {
    run: withInputSchema.service(ticketSchema, async (ctx, ticket) => {
      // With a name, the agent remembers its earlier tries. They all share one branch.
      const agent = { name: 'fixer', ephemeral: true, role: 'coder', repo: 'shop' };
      let prompt = `Fix the ticket ${ticket.id}.\n\n${ticket.text}`;
      let prUrl;
      let checkedSha;
      for (let tries = 1; tries <= MOST_TRIES; tries++) {
        const { pullRequest, result } = await runAgent(ctx, { agent, prompt });
        if (!pullRequest || pullRequest.headSha === checkedSha) {
          return { outcome: 'unchanged', prUrl, reason: result };
        }
        [prUrl, checkedSha] = [pullRequest.url, pullRequest.headSha];

        const settled = await checksOf(ctx, pullRequest);
        if (!settled) return { outcome: 'unchecked', prUrl };
        if (settled.conclusion === 'success') {
          reportRunSummary(`${prUrl} passes its checks`);
          return { outcome: 'fixed', prUrl, tries };
        }
        const outcomes = settled.checks.map(({ name, conclusion }) => `${name}: ${conclusion}`);
        prompt = `CI has failed on your change. Find out why, and fix that.\n\n${outcomes.join('\n')}`;
      }
      return { outcome: 'failing', prUrl };
    }),
  },
});
