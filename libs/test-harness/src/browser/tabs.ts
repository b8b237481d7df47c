import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AxeResults } from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { ROOT } from '../paths';
import type { Tenant } from '../tenant';
import { launchChromium } from './browsers';

declare const beforeAll: (work: () => Promise<unknown>) => void;
declare const afterEach: (work: () => Promise<unknown>) => void;
declare const afterAll: (work: () => Promise<unknown>) => void;

const TIMEOUT_MS = Number(process.env.TEST_PATIENCE_MS ?? 30_000);
const DESK = { width: 1440, height: 900 };

/**
 * A browser for the tests of one file. A test fails if a page throws, breaks its content security
 * policy, opens a dialog, asks another host for anything, or makes a call that is not permitted.
 */
export function useBrowser() {
  let browser: Browser;
  const mishaps: string[] = [];
  beforeAll(async () => (browser = await launchChromium()));
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    assert.deepEqual(mishaps.splice(0), []);
  });
  afterAll(() => browser.close());

  async function newPage(options: BrowserContextOptions = {}): Promise<Page> {
    const context = await browser.newContext({
      viewport: DESK,
      locale: 'en-US',
      reducedMotion: 'reduce',
      ...options,
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    context.on('weberror', (error) => mishaps.push(String(error.error().stack)));
    context.on('console', (message) => {
      const isOfStatus = message.text().startsWith('Failed to load resource');
      if (message.type() === 'error' && !isOfStatus) mishaps.push(message.text());
    });
    context.on('request', (request) => {
      const { protocol, hostname } = new URL(request.url());
      if (protocol !== 'blob:' && hostname !== '127.0.0.1') {
        mishaps.push(`It asked for ${request.url()}`);
      }
    });
    context.on('response', (response) => {
      if (response.status() === 403) mishaps.push(`${response.url()} was refused`);
    });
    context.on('dialog', (dialog) => {
      if (dialog.type() !== 'beforeunload') mishaps.push(`A dialog said ${dialog.message()}`);
      void dialog.accept();
    });
    return context.newPage();
  }

  /** Opens a view, signed in with a key or a token. */
  async function open(
    { stack, apiKey }: Tenant,
    path: string,
    options?: BrowserContextOptions,
  ): Promise<Page> {
    const page = await newPage(options);
    await page.goto(`${stack.dev.url}/console${path}#key=${apiKey}`);
    return page;
  }

  /** What axe finds to be serious or critical or, with `isStrict`, all that it finds. */
  async function barriersOn(page: Page, { isStrict = false } = {}): Promise<string[]> {
    await page.evaluate(readFileSync(join(ROOT, 'node_modules/axe-core/axe.min.js'), 'utf8'));
    const { violations } = await page.evaluate<AxeResults>(
      "axe.run({ resultTypes: ['violations'] })",
    );
    return violations
      .filter(({ impact }) => isStrict || impact === 'serious' || impact === 'critical')
      .map(
        ({ id, nodes: [first] }) => `${id}: ${first?.html.slice(0, 300)} ${first?.failureSummary}`,
      );
  }

  return { newPage, open, barriersOn, takeMishaps: () => mishaps.splice(0) };
}
