import {
  DeadLetterService,
  GroupService,
  MemberService,
  OrganizationService,
  TestService,
} from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, confirm, expectText, expectTexts, expectToSee, field } from './gestures';

const stack = useStack();
const browser = useBrowser();
let tenant;
beforeEach(async () => {
  tenant = await Tenant.create(stack);
});

const expectListed = (page, subjects) =>
  eventually(async () =>
    expect((await page.getByRole('main').innerText()).match(/order:\S+/g) ?? []).toEqual(subjects),
  );

test('one box finds whatever the list shows, and indexed values and rejections are filters', async () => {
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders', index: { total: 'total' } });
  async function ask(total, labels) {
    const { body } = await tenant.gate('orders', { total }, labels);
    await tenant.recorded(body.id);
    return body;
  }
  const { id } = await ask(60, {
    subject: { type: 'order', id: 'EU:1046', keys: { customer: 'c-17' } },
    correlationId: 'basket-9',
  });
  await ask(20, { subject: { type: 'order', id: '2' } });
  const page = await browser.open(tenant, '/runs');
  for (const text of ['EU:1046', 'order:EU:1046', 'c-17', 'basket-9', id.slice(-8), id]) {
    await field(page, 'Search runs').clear();
    await expectListed(page, ['order:2', 'order:EU:1046']);
    await field(page, 'Search runs').fill(text);
    await expectListed(page, ['order:EU:1046']);
  }
  await field(page, 'Search runs').clear();
  await field(page, 'Indexed values').fill('total<50');
  await expectListed(page, ['order:2']);
  await field(page, 'Indexed values').clear();
  await expectListed(page, ['order:2', 'order:EU:1046']);
  await field(page, 'Status').selectOption({ label: 'Rejected' });
  await expectListed(page, ['order:2']);
  await field(page, 'Time').selectOption({ label: 'From and to' });
  await field(page, 'To').fill('2020-01-01T00:00');
  await expectListed(page, []);

  const { run } = await tenant
    .client(TestService)
    .testPipeline({ pipeline: 'orders', inputJson: '{"total":70}' });
  await tenant.recorded(run.id);
  await page.goto(`${stack.dev.url}/console/runs?q=${run.id}`);
  await expectText(page.getByRole('row', { name: /orders/ }), 'A test');
});

test('a held pipeline queues its runs, which are cancelled in bulk or released', async () => {
  const { key, type } = await tenant.listen(chain(nodes.set('x', 1)));
  const page = await browser.open(tenant, `/pipelines/${key}/runs`);
  await button(page, 'Hold').click();
  await confirm(page, 'Hold');
  await button(page, 'Release').waitFor();
  const ids = [await tenant.publish(type), await tenant.publish(type)];
  await page.goto(`${stack.dev.url}/console/runs`);
  await expectToSee(page.getByRole('table'), 'Queued');
  expect(await button(page, 'Cancel all').count()).toBe(0);
  await field(page, 'Time').selectOption({ label: 'From and to' });
  await field(page, 'From').waitFor();
  await expectToSee(page.getByRole('table'), 'Queued');
  expect(await button(page, 'Cancel all').count()).toBe(0);
  await field(page, 'Pipeline').selectOption(key);
  await button(page, 'Cancel all').click();
  await confirm(page, 'Cancel 2 runs');
  await expectToSee(page, '2 of 2 runs done');
  for (const id of ids) expect((await tenant.ended(id)).status).toBe('CANCELLED');

  const kept = await tenant.publish(type);
  await page.goto(`${stack.dev.url}/console/pipelines/${key}/runs`);
  await button(page, 'Release').click();
  expect((await tenant.ended(kept)).status).toBe('SUCCEEDED');
});

test('dead letters are counted by cause, and discarded or replayed together', async () => {
  const fail = chain({ id: 'fail', type: 'fail', config: { message: 'No stock' } });
  const first = await tenant.listen(fail);
  const second = await tenant.listen(fail);
  for (const { type } of [first, first, second]) await tenant.ended(await tenant.publish(type));
  const open = async () => (await tenant.client(DeadLetterService).listDeadLetters({})).runs;
  const page = await browser.open(tenant, '/operations/dead-letters');
  await expectToSee(page, '3 dead letters, of 2 causes');
  await page.getByRole('button', { name: 'Discard this kind' }).first().click();
  await confirm(page, 'Discard 2');
  await expectToSee(page, '1 dead letter, of 1 cause');

  await tenant.rest(`PATCH /api/pipelines/${second.key}`, { definition: chain(nodes.set('x', 1)) });
  await button(page, 'Replay all').click();
  await confirm(page, 'Replay 1');
  await eventually(async () => expect(await open()).toEqual([]));

  await tenant.ended(await tenant.publish(first.type));
  await page.getByRole('link', { name: 'Runs' }).click();
  await expectTexts(page.locator('tbody .pill[data-tone=bad]'), ['Failed']);
  await expectTexts(page.locator('tbody .pill[data-tone=quiet]'), [
    'Replayed',
    'Discarded',
    'Discarded',
  ]);

  await tenant.ended(await tenant.publish((await tenant.listen(fail)).type));
  await page.goBack();
  await expectToSee(page, '2 dead letters, of 2 causes');
  await button(page, 'Discard all').click();
  await confirm(page, 'Discard 2');
  await expectToSee(page, 'No dead letters');
  expect(await open()).toEqual([]);
});

test("an organization's reviews and redaction are turned on, and a subject is erased", async () => {
  await tenant.save(chain(nodes.atLeast(50)), { key: 'orders' });
  const subject = { type: 'order', id: '7' };
  await tenant.recorded((await tenant.gate('orders', { total: 60 }, { subject })).body.id);
  const page = await browser.open(tenant, '/settings/organization');
  await button(page, 'Change').click();
  await page.getByLabel('Require reviews').check();
  await button(page, 'Add path').click();
  await field(page, 'Path 1').fill('**.cardNumber');
  await confirm(page, 'Save');
  await expectToSee(page.getByRole('main'), 'A second person approves each change');
  const { organization } = await tenant.client(OrganizationService).getOrganization({});
  expect(organization).toMatchObject({ requireReview: true, redactPaths: ['**.cardNumber'] });

  await field(page, 'Type').fill('order');
  await field(page, 'Id').fill('7');
  await button(page, 'Erase').click();
  await confirm(page, 'Erase');
  await expectText(page.getByRole('main'), /Erased order:7: 1 subject, 1 run/);

  const { id } = (await tenant.gate('orders', { total: 60, cardNumber: 'four-one-one' })).body;
  await page.goto(`${stack.dev.url}/console/runs/${id}`);
  await expectText(page.getByRole('group', { name: 'Input' }), '"cardNumber": "[redacted]"');
  expect(await page.content()).not.toContain('four-one-one');

  await page.goto(`${stack.dev.url}/console/settings/audit`);
  await field(page, 'Target').fill('orders');
  await expectTexts(page.locator('tbody code'), ['pipeline.created']);
});

test('a long list is drawn a part at a time, and can be searched', async () => {
  await tenant.client(GroupService).createGroup({ name: 'finance' });
  for (let number = 100; number <= 200; number++) {
    const groups = number === 150 ? ['finance'] : [];
    const member = { email: `clerk${number}@example.com`, role: 'viewer', groups };
    await tenant.client(MemberService).createMember({ member });
  }
  const page = await browser.open(tenant, '/settings/members');
  const names = page.locator('td[data-label=Member]');
  await eventually(async () => expect(await names.count()).toBe(100));
  await field(page, 'Search this list').fill('clerk200');
  await expectTexts(names, ['clerk200@example.com']);
  await field(page, 'Search this list').fill('finance');
  await expectTexts(names, ['clerk150@example.com']);
  await field(page, 'Search this list').clear();
  await button(page, 'Show more').click();
  await expectText(names.last(), 'clerk200');
});
