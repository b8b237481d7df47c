import { restate } from 'penstock/sdk';

// An object's runs go one at a time, so no two callers get the same turn.
export default restate.object({
  name: 'send-mail-limiter',
  handlers: {
    /** Takes the next free turn, and says how long it is until then. */
    reserve: async (ctx: restate.ObjectContext, { perSecond }: { perSecond: number }) => {
      const now = await ctx.date.now();
      const turnAt = Math.max(now, (await ctx.get<number>('nextTurnAt')) ?? 0);
      ctx.set('nextTurnAt', turnAt + Math.ceil(1000 / perSecond));
      return { turnAt, waitMs: turnAt - now };
    },
  },
  options: { ingressPrivate: true },
});
