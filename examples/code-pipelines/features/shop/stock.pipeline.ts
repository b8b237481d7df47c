import { restate, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';

// An object: it has state for each key, and one run at a time may change that.
export default restate.object({
  name: 'stock',
  handlers: {
    add: withInputSchema.exclusive(z.int().positive(), async (ctx, count) => {
      ctx.set('left', ((await ctx.get<number>('left')) ?? 0) + count);
    }),

    take: async (ctx: restate.ObjectContext) => {
      const left = (await ctx.get<number>('left')) ?? 0;
      if (left > 0) ctx.set('left', left - 1);
      return left > 0;
    },

    left: restate.handlers.object.shared(
      async (ctx: restate.ObjectSharedContext) => (await ctx.get<number>('left')) ?? 0,
    ),
  },
});
