import { reportRunSummary, restate } from 'penstock/sdk';
import { post } from '../outside';
import table, { STAGES, type Invoice } from './invoices-table.pipeline';

async function drive(ctx: restate.Context, { id, stage: reached }: Invoice): Promise<boolean> {
  const owner = ctx.runRef.runId;
  for (const stage of STAGES.slice(STAGES.indexOf(reached) + 1)) {
    try {
      await ctx.run(`${stage} ${id}`, () => post(`/invoices/${stage}`, { id }), {
        maxRetryAttempts: 3,
      });
    } catch (error) {
      if (error instanceof restate.CancelledError) throw error;
      // It keeps its stage, and is taken again once the lease has run out.
      return false;
    }
    if (!(await ctx.objectClient(table, 'open').advance({ id, stage, owner }))) return false;
  }
  return true;
}

export default restate.service({
  name: 'invoices',
  handlers: {
    run: async (ctx: restate.Context) => {
      const claimed = await ctx
        .objectClient(table, 'open')
        .claim({ owner: ctx.runRef.runId, most: 20 });
      const filed = [];
      for (const invoice of claimed) if (await drive(ctx, invoice)) filed.push(invoice.id);
      reportRunSummary(`Filed ${filed.length} of ${claimed.length} invoices`);
      return filed;
    },
  },
});
