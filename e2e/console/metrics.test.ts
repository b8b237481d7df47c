import { DurableRunService } from '@penstock/api';
import { eventually, scenario, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { expectText } from './gestures';

const stack = useStack();
const browser = useBrowser();

const REFRESH_MS = 15_000;

test('"By step" refreshes with the figures above it, and neither counts a cancellation as a failure', async () => {
  const tenant = await Tenant.create(stack);
  const handler = `run: async (ctx, { isBroken }) => {
    await ctx.run('book', () => {
      if (isBroken) throw new TerminalError('Cancelled');
    });
    await sdk.awaitApproval(ctx, { title: 'Ship it?' });
  }`;
  await stack.addWorker(tenant, stack.features(scenario('ship', handler))).serving();
  const id = await tenant.start('ship');
  await tenant.reaches(id, 'WAITING');
  await tenant.client(DurableRunService).cancelRun({ id });
  expect((await tenant.ended(id)).steps).toMatchObject([
    { status: 'SUCCEEDED' },
    { status: 'FAILED' },
  ]);

  const page = await browser.open(tenant, '/');
  await page.clock.install();
  await page.goto(`${stack.dev.url}/console/pipelines/ship/metrics`);
  const figure = (name) => page.getByRole('group', { name, exact: true });
  /** How often it ran, and the shares that were rejected and that failed. */
  const countsOf = async (step) =>
    (await page.getByRole('row', { name: step }).getByRole('cell').allInnerTexts()).slice(1, 4);
  await eventually(async () => expect(await countsOf('awaitApproval')).toEqual(['1', '0%', '0%']));
  await expectText(figure('Failed'), /\s0%/);

  // This step's own error only has the words of a cancellation.
  const broken = await tenant.ended(await tenant.start('ship', { isBroken: true }));
  await page.clock.fastForward(REFRESH_MS);
  await expectText(figure('Failed'), '50%');
  await eventually(async () => expect(await countsOf('book')).toEqual(['2', '0%', '50%']));

  const axis = await page
    .getByRole('region', { name: 'Failure rate' })
    .getByText(/^[\d.]+%$/)
    .allTextContents();
  expect(Math.max(...axis.map(parseFloat))).toBe(100);

  const volume = page.getByRole('region', { name: 'Volume' });
  await volume.locator('.recharts-bar-rectangle path').first().click();
  await page.waitForURL('**/pipelines/ship/runs?from=*');
  const hours = [broken.startedAt, broken.finishedAt].map((time) => time.slice(0, 13));
  expect(hours).toContain(new URL(page.url()).searchParams.get('from').split(':00:00')[0]);
  await expectText(page.getByRole('table'), broken.id.slice(-8));
});
