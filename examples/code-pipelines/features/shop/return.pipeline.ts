import { restate, RestatePromise, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';
import stock from './stock.pipeline';

// A workflow: it runs once for each id, and can be signalled and queried by that id meanwhile.
export default restate.workflow({
  name: 'return',
  handlers: {
    run: withInputSchema.workflow(z.object({ sku: z.string() }), async (ctx, { sku }) => {
      ctx.set('status', 'awaited');
      const status = await RestatePromise.race([
        ctx.promise<'received'>('parcel').get(),
        ctx.sleep({ days: 30 }).map(() => 'lapsed' as const),
      ]);
      if (status === 'received') await ctx.objectClient(stock, sku).add(1);
      ctx.set('status', status);
      return status;
    }),

    received: (ctx: restate.WorkflowSharedContext) => ctx.promise('parcel').resolve('received'),

    status: (ctx: restate.WorkflowSharedContext) => ctx.get<string>('status'),
  },
});
