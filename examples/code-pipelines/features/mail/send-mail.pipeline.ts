import { recordSpend, restate, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';
import { post } from '../outside';
import limiter from './send-mail-limiter.pipeline';

export default restate.service({
  name: 'send-mail',
  handlers: {
    run: withInputSchema.service(z.object({ to: z.email() }), async (ctx, { to }) => {
      // The caller does the waiting, so the limiter is free for the next.
      const { turnAt, waitMs } = await ctx
        .objectClient(limiter, 'provider')
        .reserve({ perSecond: 5 });
      await ctx.sleep(waitMs);
      await ctx.run('send', () => post('/mail', { to }));
      await recordSpend(ctx, { service: 'mail', costUsd: 0.001, units: { mails: 1 } });
      return { turnAt };
    }),
  },
});
