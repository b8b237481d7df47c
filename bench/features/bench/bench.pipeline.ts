import { restate } from 'penstock/sdk';
import { tenSteps } from './ten-steps';

export default restate.service({
  name: 'bench',
  handlers: {
    run: tenSteps,
    park: async (ctx: restate.Context, input: Parameters<typeof tenSteps>[1]) => {
      await tenSteps(ctx, input);
      await ctx.sleep({ days: 1 });
    },
  },
});
