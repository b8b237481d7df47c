import type { restate } from 'penstock/sdk';

interface Input {
  order: { items: { quantity: number; unitPrice: number }[] };
  url: string;
}

/** Ten steps. Every third posts the order, and the others each work out its subtotal. */
export async function tenSteps(ctx: restate.Context, { order, url }: Input) {
  const results = [];
  for (let step = 0; step < 10; step++) {
    const post = async () => {
      const response = await fetch(url, { method: 'POST', body: JSON.stringify({ step, order }) });
      return response.json();
    };
    const add = () => order.items.reduce((sum, item) => sum + item.quantity * item.unitPrice, step);
    results.push(await ctx.run<unknown>(`s${step}`, step % 3 === 2 ? post : add));
  }
  return results;
}
