import { restate } from 'penstock/sdk';
import { callErp } from './erp';
import * as table from './table';

export default restate.service({
  name: 'fetch-invoices',
  handlers: {
    run: (ctx: restate.Context) =>
      ctx.run('fetch', async () => {
        const invoices = await callErp<table.Invoice[]>('/inbox', {});
        await table.add(invoices, ctx.runRef);
        return { found: invoices.length };
      }),
  },
});
