import { chain, nodes, Tenant, type Stack } from '@penstock/test-harness';
import { launchChromium } from '@penstock/test-harness/browser';
import type { Page } from 'playwright-core';
import type { Workload } from './cases';
import { percentile } from './h2load';

const NODES = 200;
const STEPS = 1000;
const ROWS = 10_000;
const GESTURE_STEPS = 60;
const CHECK_MS = 1500;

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

const table = {
  id: 'prices',
  type: 'decision-table',
  config: {
    inputs: [{ name: 'kg', type: 'number', from: 'kg' }],
    outputs: [{ name: 'price', type: 'number', target: 'price' }],
    rows: Array.from({ length: ROWS }, (_, kg) => ({ kg: `[${kg}..${kg + 1})`, price: kg })),
  },
};

/** The editor on a large graph and a large table, and a long run, in a Chromium that has no GPU. */
export async function consoleWorkload(stack: Stack): Promise<Workload> {
  const owner = await Tenant.create(stack);
  const { key } = await owner.save(line(NODES));
  await owner.save(chain(table), { key: 'prices' });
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
    return { run, editor, drag, typing, ...(await onTable(page)) };
  }

  async function onTable(page: Page) {
    page.on('dialog', (dialog) => void dialog.accept());
    await page.goto(`${stack.dev.url}/console/pipelines/prices`);
    await page.locator('.card', { hasText: 'prices' }).click();
    await page.getByLabel('price in row 2', { exact: true }).click();
    const cell = await frames(page, () => page.keyboard.type('1'.repeat(10), { delay: 80 }));
    // The table is checked after the cell has been left, and that must hold up no frame either.
    const afterLeaving = await frames(page, async () => {
      await page.keyboard.press('Enter');
      await page.waitForTimeout(CHECK_MS);
    });
    const leaving = Math.max(...afterLeaving);
    const scroll = await frames(page, async () => {
      for (let step = 0; step < GESTURE_STEPS; step++) await page.mouse.wheel(0, 120);
    });
    return { cell, leaving, scroll };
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
        `In a table of ${ROWS} rows, a frame took p95 ${at(0.95, 'scroll')} ms while scrolling and ${at(0.95, 'cell')} ms while typing,`,
        `and the longest frame after leaving a changed cell took ${at(0.5, 'leaving')} ms.`,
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
