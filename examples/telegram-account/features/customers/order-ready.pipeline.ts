import { notify, restate, telegramAccountStatus, withInputSchema } from 'penstock/sdk';
import { z } from 'zod';

/** The name of the channel that was signed in. */
const ACCOUNT = 'shop';

const inputSchema = z.object({ username: z.string().regex(/^@\w+$/), order: z.string() });

export default restate.service({
  name: 'order-ready',
  handlers: {
    run: withInputSchema.service(inputSchema, async (ctx, { username, order }) => {
      const account = await telegramAccountStatus(ctx, ACCOUNT);
      await notify(ctx, {
        text: `Your order ${order} is ready to collect.`,
        parseMode: 'plain',
        surface: { kind: 'telegram', botId: ACCOUNT, chatId: username },
      });
      // The message is queued either way. While it has to wait, someone could phone the customer.
      if (account.status === 'limited') {
        await notify(ctx, {
          text: `${username} has not been told of order ${order}, because Telegram is limiting the shop's account (${account.reason}).`,
          parseMode: 'plain',
        });
      }
      return account;
    }),
  },
});
