import { ScheduleService } from '@penstock/api';
import { chain, nodes, Tenant, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, confirm, expectText, expectToSee } from './gestures';

const world = usePeople();
const browser = useBrowser();

/**
 * Aims at a button, and gives a function for the label of what a press there hits at the very
 * moment at which the page first holds `text`. That is null if the press hits no button.
 */
async function aimUntil(target, text) {
  await target.click({ trial: true });
  await target.evaluate((element, awaited) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    globalThis.hit = new Promise((resolve) =>
      new MutationObserver(() => {
        if (!document.body.textContent.includes(awaited)) return;
        const under = document.elementFromPoint(x + width / 2, y + height / 2);
        resolve(under.closest('button')?.textContent ?? null);
      }).observe(document.body, { subtree: true, childList: true, characterData: true }),
    );
  }, text);
  return () => target.page().evaluate('hit');
}

async function withSchedule() {
  const tenant = await Tenant.create(world.stack);
  const { key: pipeline } = await tenant.save(chain(nodes.set('x', 1)));
  const schedules = tenant.client(ScheduleService);
  await schedules.createSchedule({ schedule: { key: 'nightly', pipeline, cron: '0 3 29 2 *' } });
  return { schedules, page: await browser.open(tenant, '/operations/schedules') };
}

test('a dead letter that slides under the pointer is not replayed by a press meant for another', async () => {
  const tenant = await Tenant.create(world.stack);
  const { url } = world.partner.route(() => ({ status: 422, body: {} }));
  const first = await tenant.listen(chain(nodes.post(url)));
  const second = await tenant.listen(chain(nodes.post(url)));
  await tenant.publish(first.type);
  const page = await browser.open(tenant, '/operations/dead-letters');
  const hit = await aimUntil(button(page, 'Replay'), 'Replay these 2');
  await tenant.publish(second.type);
  expect(await hit()).toBeNull();

  await button(page.getByRole('row', { name: first.key }), 'Replay').click();
  await expectText(page.getByRole('heading', { level: 1 }), first.key);
});

test('a second press on Disable does not enable the schedule again', async () => {
  const { page } = await withSchedule();
  const hit = await aimUntil(button(page, 'Disable'), 'Enable');
  await button(page, 'Disable').click();
  expect(await hit()).toBeNull();
  await button(page, 'Enable').click();
  await button(page, 'Disable').waitFor();
});

test('a dialog keeps its refusal, although its row has been deleted', async () => {
  const { schedules, page } = await withSchedule();
  await button(page, 'Edit').click();
  await schedules.deleteSchedule({ key: 'nightly' });
  await confirm(page, 'Save');
  await expectToSee(page, 'There is no schedule');
  // Two polls of the page's overview leave time for any other read to have been shown.
  await page.waitForResponse(/GetScheduleOverview/);
  await page.waitForResponse(/GetScheduleOverview/);
  await expectText(page.getByRole('dialog'), 'There is no schedule');

  await confirm(page, 'Cancel');
  await expectToSee(page, 'No schedules');
});

test("a button's refusal stays until it is dismissed", async () => {
  const { schedules, page } = await withSchedule();
  await page.clock.install();
  await button(page, 'Disable').waitFor();
  await schedules.deleteSchedule({ key: 'nightly' });
  await button(page, 'Disable').click();
  await expectToSee(page, 'There is no schedule');
  await page.clock.runFor(60_000);
  await expectText(page.getByRole('alert'), 'There is no schedule');
  await button(page, 'Dismiss').click();
  await page.getByRole('alert').waitFor({ state: 'detached' });
});
