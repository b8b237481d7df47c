import { service, type Context } from '@restatedev/restate-sdk';

/**
 * The executor runs this on Restate, and a worker replays the journal. If that fails, the fault is
 * in how journals are read, and no verdict on a user's run can be trusted.
 */
export const knownGood = service({
  name: 'penstock-known-good',
  handlers: {
    run: async (context: Context) => {
      const first = await context.run('first', () => Math.random());
      const awakeable = context.awakeable<number>();
      context.resolveAwakeable(awakeable.id, first);
      await context.sleep(0);
      return context.run(`second ${await awakeable.promise}`, () => null);
    },
  },
  options: { journalRetention: { minutes: 10 } },
});
