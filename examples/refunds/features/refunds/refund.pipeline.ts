import { awaitApproval, notify, reportRunSummary, restate, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';

const refund = z.object({
  orderId: z.string(),
  amount: z.number().positive(),
  askedBy: z.email(),
  reason: z.string().optional(),
});

async function payBack(idempotencyKey: string, body: object): Promise<void> {
  const response = await fetch(`${process.env.PAYMENTS_URL}/refunds`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': idempotencyKey },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`The payment service answered ${response.status}`);
}

export default restate.service({
  name: 'refund',
  handlers: {
    run: withInputSchema.service(refund, async (ctx, { orderId, amount, askedBy, reason }) => {
      if (amount > 500) {
        // If it expires, this throws, and the run fails with that as its reason.
        const answer = await awaitApproval(ctx, {
          title: `Refund ${amount} for order ${orderId}?`,
          message: reason,
          assignees: ['group:finance'],
          requester: askedBy,
          quorum: 2,
          remindAfterMs: 86_400_000,
        });
        if (answer.actionId !== 'approve') return { refunded: false };
      }
      await ctx.run('pay-back', () => payBack(ctx.runRef.runId, { orderId, amount }));
      await notify(ctx, { text: `Order ${orderId} has been refunded.`, parseMode: 'plain' });
      reportRunSummary(`Refunded ${amount} for order ${orderId}`);
      return { refunded: true };
    }),
  },
});
