import { restate, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';
import { post } from '../outside';
import stock from './stock.pipeline';

// A service: each run stands alone, and any number go at once.
export default restate.service({
  name: 'sell',
  handlers: {
    run: withInputSchema.service(z.object({ sku: z.string() }), async (ctx, { sku }) => {
      if (!(await ctx.objectClient(stock, sku).take())) return { sold: false };
      const shipment = await ctx.run('ship', () => post('/shipments', { sku }));
      return { sold: true, shipmentId: shipment.id };
    }),
  },
});
