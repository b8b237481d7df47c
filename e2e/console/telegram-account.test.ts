import { eventually, Office, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { useMtproto } from '@penstock/test-harness/mtproto';
import { button, confirm, expectText, expectToSee } from './gestures';

const telegram = useMtproto();
const world = usePeople({ env: telegram.env });
const browser = useBrowser();

test('an account is signed in with its code and its password across a reload, and its limit shows', async () => {
  const office = await Office.create(world);
  const account = telegram.addAccount({ password: 'two words' });
  const page = await browser.open(office.tenant, '/settings/channels');
  const dialog = page.getByRole('dialog');
  await button(page, 'Add a Telegram account').click();
  for (const [label, value] of Object.entries({
    Name: 'shop',
    Phone: account.phone,
    'API id': String(telegram.apiId),
    'API hash': telegram.apiHash,
    Server: telegram.url,
  })) {
    await dialog.getByLabel(label).first().fill(value);
  }
  await confirm(page, 'Save');
  await dialog.waitFor({ state: 'detached' });

  await page.reload();
  await button(page, 'Enter the code').click();
  await dialog.getByLabel('Login code').fill(account.code);
  await confirm(page, 'Save');
  await expectToSee(dialog, 'The account has a two-step password');
  await dialog.getByLabel('Two-step password').first().fill(account.password);
  await confirm(page, 'Save');
  const row = page.getByRole('row', { name: /^shop/ });
  await expectText(row, new RegExp(`@${account.self.options.username}`));

  account.limit();
  await office.send({ text: 'Hello', chatId: account.self.id });
  await eventually(async () =>
    expect(await office.deliveries()).toMatchObject([
      { error: expect.stringContaining('PEER_FLOOD') },
    ]),
  );
  await page.reload();
  await expectText(row, /Limited \(PEER_FLOOD\)/);
  expect(await button(page, 'Enter the code').count()).toBe(0);
});
