import { reportRunSummary, restate, TerminalError } from 'penstock/sdk';
import { callErp } from './erp';
import * as table from './table';

const INVOICES_A_RUN = 10;

const NEXT_STAGE: Partial<Record<table.Invoice['status'], table.Stage>> = {
  new: 'check',
  approved: 'pay',
  paid: 'file',
};

/** Does a stage and stores its result. It gives the new status, or null if the lease is lost. */
async function perform(
  stage: table.Stage,
  { id, amount }: table.Invoice,
  run: restate.Context['runRef'],
) {
  if (!(await table.renew(id, run))) return null;
  // The key names the invoice and not the run, so a run that takes over cannot pay it again.
  const key = encodeURIComponent(`${stage}/${id}`);
  const { result } = await callErp<{ result: unknown }>(`/${stage}`, { id, amount }, key);
  // With no fact to store, the status would stay as it is, and this stage would come again at once.
  if (result === undefined || result === null) throw new TerminalError(`/${stage} gave no result`);
  return table.record(id, stage, result, run);
}

async function settle(ctx: restate.Context, invoice: table.Invoice): Promise<void> {
  try {
    for (let stage = NEXT_STAGE[invoice.status]; stage;) {
      const next: table.Stage = stage;
      const status = await ctx.run(
        `${next} ${invoice.id}`,
        () => perform(next, invoice, ctx.runRef),
        { maxRetryAttempts: 3 },
      );
      stage = status ? NEXT_STAGE[status] : undefined;
    }
  } catch (error) {
    if (error instanceof restate.CancelledError) throw error;
    // One invoice that fails holds up no other.
    await ctx.run(`postpone ${invoice.id}`, () =>
      table.recordError(invoice.id, String(error), ctx.runRef),
    );
  }
}

export default restate.service({
  name: 'settle-invoices',
  handlers: {
    run: async (ctx: restate.Context) => {
      const claimed = await ctx.run('claim', () => table.claim(INVOICES_A_RUN, ctx.runRef));
      for (const invoice of claimed) await settle(ctx, invoice);

      // Another run may have taken one over, so the table is asked how each has ended.
      const statuses = await ctx.run('read', () => table.statusesOf(claimed.map(({ id }) => id)));
      const filed = Object.values(statuses).filter((status) => status === 'filed');
      reportRunSummary(`Filed ${filed.length} of ${claimed.length} invoices`);
      return statuses;
    },
  },
});
