import { kvGet, kvSet, reportRunSummary, restate, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';

const input = z.object({ name: z.string().default('world') });

export default restate.service({
  name: 'hello',
  handlers: {
    run: withInputSchema.service(input, async (ctx, { name }) => {
      // A step's result is kept, so no crash repeats it. Whatever reaches outside goes in one.
      const greeting = await ctx.run('greet', () => `Hello, ${name}!`);

      const visits = ((await kvGet<number>(ctx, 'visits', name)) ?? 0) + 1;
      await kvSet(ctx, 'visits', name, visits);

      reportRunSummary(`Greeted ${name}`);
      return { greeting, visits };
    }),
  },
});
