import { reportProgress, reportRunSummary, restate, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';
import { post } from '../outside';

const PARTS = ['flight', 'hotel', 'car'];

export default restate.service({
  name: 'book-trip',
  handlers: {
    run: withInputSchema.service(z.object({ city: z.string() }), async (ctx, { city }) => {
      // The same on every replay, so a booking that is tried twice is made once.
      const reference = ctx.rand.uuidv4();
      const begun: string[] = [];
      try {
        for (const [index, part] of PARTS.entries()) {
          await reportProgress(ctx, {
            percentage: Math.round((100 * index) / PARTS.length),
            stage: part,
          });
          // Before the step: a cancellation can come when the booking has just been made.
          begun.push(part);
          await ctx.run(`book ${part}`, () => post(`/${part}/book`, { reference, city }));
        }
      } catch (error) {
        // A refusal and a cancellation both arrive here.
        for (const part of begun.toReversed()) {
          await ctx.run(`undo ${part}`, () => post(`/${part}/undo`, { reference }));
        }
        throw error;
      }
      reportRunSummary(`Booked a trip to ${city}`);
      return { reference };
    }),
  },
});
