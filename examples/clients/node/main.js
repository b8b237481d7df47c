import { randomUUID } from 'node:crypto';
import { Penstock } from './penstock.js';

const { env } = process;
const penstock = new Penstock({
  gate: env.PENSTOCK_GATE ?? '127.0.0.1:7400',
  runner: env.PENSTOCK_RUNNER ?? '127.0.0.1:7400',
  apiKey: env.PENSTOCK_API_KEY,
  tls: env.PENSTOCK_TLS === 'true',
});

for (const total of [20, 80]) {
  const quote = { id: randomUUID(), total };
  const { verdict, run } = await penstock.askGate('quote.pre', quote);
  if (verdict !== 'VERDICT_ALLOWED') {
    console.log(`Refused: ${run.reasons.join(' ')}`);
    continue;
  }
  const { status, outputJson } = await penstock.run('price-quote', quote, quote.id);
  console.log(`${status}: ${JSON.parse(outputJson).withTax} with tax`);
}
penstock.close();
