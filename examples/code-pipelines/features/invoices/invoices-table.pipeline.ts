import { restate } from 'penstock/sdk';

export const STAGES = ['new', 'checked', 'paid', 'filed'] as const;

export interface Invoice {
  id: string;
  stage: (typeof STAGES)[number];
  lease?: { owner: string; until: number };
}

const LEASE_MS = 10 * 60_000;

// The table is an object's state. In a database of your own, each handler is one statement in a
// step.
export default restate.object({
  name: 'invoices-table',
  handlers: {
    add: async (ctx: restate.ObjectContext, id: string) => {
      if (!(await ctx.get(id))) ctx.set<Invoice>(id, { id, stage: 'new' });
    },

    /**
     * Leases some that nobody holds. If their run dies, the lease runs out and the next gets them.
     */
    claim: async (ctx: restate.ObjectContext, { owner, most }: { owner: string; most: number }) => {
      const now = await ctx.date.now();
      const claimed: Invoice[] = [];
      for (const id of await ctx.stateKeys()) {
        if (claimed.length === most) break;
        const invoice = await ctx.get<Invoice>(id);
        if (!invoice || (invoice.lease?.until ?? 0) > now) continue;
        ctx.set<Invoice>(id, { ...invoice, lease: { owner, until: now + LEASE_MS } });
        claimed.push(invoice);
      }
      return claimed;
    },

    /** Moves one on and renews its lease. Says false to a run that has lost the lease. */
    advance: async (
      ctx: restate.ObjectContext,
      { id, stage, owner }: Invoice & { owner: string },
    ) => {
      if ((await ctx.get<Invoice>(id))?.lease?.owner !== owner) return false;
      const lease = { owner, until: (await ctx.date.now()) + LEASE_MS };
      if (stage === 'filed') ctx.clear(id);
      else ctx.set<Invoice>(id, { id, stage, lease });
      return true;
    },
  },
});
