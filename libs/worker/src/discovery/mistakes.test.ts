import { mistakesIn } from './mistakes';

const found = (body: string) =>
  mistakesIn(`import { kvGet as get, parseJson, reportProgress, restate, runtime } from 'penstock/sdk';
    export async function run(ctx: restate.Context, other: restate.ObjectContext) {
      ${body}
    }`);

test.each([
  ['await Promise.all([ctx.run("a", f), ctx.sleep(1)]);', 'Use RestatePromise.all'],
  ['await Promise.race(ids.map((id) => other.run(id, f)));', 'Use RestatePromise.race'],
  [
    'const steps = ids.map((id) => get(ctx, "a", id)); await Promise.allSettled(steps);',
    'allSettled',
  ],
  ['const all = []; all.push(ctx.serviceClient(s).run()); await Promise.all(all);', 'Promise.all'],
  ['await ctx.run("a", async () => get(ctx, "a", "b"));', 'get cannot be called inside ctx.run'],
  ['await ctx.run("a", async () => { await ctx.sleep(1); });', 'ctx.sleep cannot be called'],
  ['try { await ctx.sleep(1); } catch { log(); }', 'swallows cancellation'],
  [
    'const { promise } = ctx.awakeable(); try { await promise; } catch (error) { return 1; }',
    'swallows',
  ],
  ['await ctx.run("a", f).catch(() => null);', 'swallows cancellation'],
])('%s', (body, message) => {
  expect(found(body)).toEqual([{ line: 3, message: expect.stringContaining(message) }]);
});

test.each([
  'await restate.RestatePromise.all([ctx.run("a", f), get(ctx, "a", "b")]);',
  'await ctx.run("a", () => Promise.all([fetch(a), fetch(b)]));',
  'const ids = await ctx.run("a", f); await ctx.run("b", () => Promise.all(ids.map(send)));',
  'await ctx.run("a", async () => { await runtime().kv.get("a", "b"); reportProgress(ctx, {}); });',
  'await ctx.run("a", async () => { try { await fetch(a); } catch { return null; } });',
  'await ctx.run(`a ${await get(ctx, "a", "b")}`, f);',
  'try { await ctx.sleep(1); } catch (error) { await ctx.run("undo", f); throw error; }',
  'await ctx.run("a", async () => parseJson(await reply.text()));',
  'try { JSON.parse(text); } catch { return null; }',
  'this is not ( TypeScript',
])('%s is left alone', (body) => {
  expect(found(body)).toEqual([]);
});
