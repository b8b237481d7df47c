import { chain, nodes, Tenant, type Stack } from '@penstock/test-harness';
import { launchChromium } from '@penstock/test-harness/browser';
import type { Page } from 'playwright-core';
import type { Workload } from './cases';
import { percentile } from './h2load';

const NODES = 200;
const STEPS = 1000;
const GESTURE_STEPS = 60;

/** From now on, the page notes how long each of its frames takes. */
const WATCH_FRAMES = `{
  globalThis.frameTimes = [];
  let last = performance.now();
  const note = (times) => (now) => {
    times.push(now - last);
    last = now;
    if (times === frameTimes) requestAnimationFrame(note(times));
  };
  requestAnimationFrame(note(frameTimes));
}`;

const line = (length: number) =>
  chain(...Array.from({ length }, (_, index) => nodes.atLeast(index, `check ${index}`)));

/** The editor on a large graph, and a long run, in a Chromium that has no GPU. */
export async function consoleWorkload(stack: Stack): Promise<Workload> {
  const owner = await Tenant.create(stack);
  const { key } = await owner.save(line(NODES));
  const { id } = await owner.run(line(STEPS), { total: STEPS });
  const runId = typeof id === 'string' ? id : '';
  await owner.recorded(runId);

  async function round(page: Page) {
    await page.goto(`${stack.dev.url}/console/runs#key=${owner.apiKey}`);
    const link = page.getByRole('link', { name: runId.slice(-8) });
    await link.waitFor();
    const run = await timed(
      () => link.click(),
      () => page.getByRole('treeitem', { name: /check 9 / }).waitFor(),
    );

    await page.getByRole('link', { name: 'Pipelines' }).click();
    const graphLink = page.getByRole('link', { name: key });
    await graphLink.waitFor();
    const card = page.locator('.card', { hasText: /^check 1total/ });
    const editor = await timed(
      () => graphLink.click(),
      () => card.waitFor(),
    );

    await card.hover();
    await page.mouse.down();
    const drag = await frames(page, () => page.mouse.move(500, 500, { steps: GESTURE_STEPS }));
    await page.mouse.up();
    await page.getByLabel('Message').click();
    const typing = await frames(page, () =>
      page.keyboard.type('a'.repeat(GESTURE_STEPS), { delay: 80 }),
    );
    return { run, editor, drag, typing };
  }

  return {
    cases: [],
    totals: async () => ({ runs: 1, spans: STEPS + 3 }),
    async afterwards(rounds) {
      const browser = await launchChromium();
      const samples: Awaited<ReturnType<typeof round>>[] = [];
      for (let count = 0; count < rounds; count++) {
        const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
        samples.push(await round(page));
        await page.close();
      }
      await browser.close();
      const at = (share: number, name: keyof (typeof samples)[number]) =>
        percentile(
          samples.flatMap((each) => each[name]),
          share,
        ).toFixed(0);
      return [
        `A run of ${STEPS} steps opened in ${at(0.5, 'run')} ms, and a graph of ${NODES} nodes in ${at(0.5, 'editor')} ms.`,
        `A frame took p50 ${at(0.5, 'drag')} ms and p95 ${at(0.95, 'drag')} ms while dragging,`,
        `and p50 ${at(0.5, 'typing')} ms and p95 ${at(0.95, 'typing')} ms while typing.`,
      ].join(' ');
    },
  };
}

async function timed(...steps: (() => Promise<unknown>)[]): Promise<number> {
  const since = performance.now();
  for (const step of steps) await step();
  return performance.now() - since;
}

async function frames(page: Page, gesture: () => Promise<unknown>): Promise<number[]> {
  await page.evaluate(WATCH_FRAMES);
  await gesture();
  return page.evaluate<number[]>('frameTimes');
}
