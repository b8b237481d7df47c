import { eventually } from '@penstock/test-harness';

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });

export const field = (scope, name) => scope.getByLabel(name, { exact: true });

/** A node on the canvas, by its title. */
export const card = (page, title) =>
  page.locator('.card').filter({ has: page.locator('strong').getByText(title, { exact: true }) });

export const expectText = (locator, text) =>
  eventually(async () => expect(await locator.innerText()).toMatch(text));

export const expectTexts = (locator, texts) =>
  eventually(async () => expect(await locator.allInnerTexts()).toEqual(texts));

export const expectToSee = (scope, text) => scope.getByText(text).first().waitFor();

/** A type of node in the palette, where its summary follows its name. */
export const choice = (page, type) =>
  page.getByRole('button', { name: new RegExp(`^${type} [A-Z]`) });

export async function addStep(page, type, name) {
  await button(page, 'Add step').click();
  await choice(page, type).click();
  await field(page.getByRole('tabpanel'), 'Name').first().fill(name);
}

export async function dragEdge(page, from, port, to) {
  await card(page, from).locator(`[data-port="${port}"] .source`).hover();
  await page.mouse.down();
  const { x, y, width, height } = await card(page, to).boundingBox();
  await page.mouse.move(x + width / 2, y + height / 3, { steps: 5 });
  await page.mouse.up();
}

export async function fillCondition(scope, path, comparison, value) {
  await field(scope, 'Field').first().fill(path);
  await field(scope, 'Comparison').selectOption({ label: comparison });
  await field(scope, 'Value').fill(value);
}

export const confirm = (page, name) => button(page.getByRole('dialog'), name).click();

const MOST_TABS = 120;

/** Moves the focus to an element with nothing but the Tab key, or Shift+Tab. */
export async function tabTo(locator, key = 'Tab') {
  await locator.waitFor();
  for (let presses = 0; presses < MOST_TABS; presses++) {
    if (await locator.evaluate((element) => element === document.activeElement)) return;
    await locator.page().keyboard.press(key);
  }
  throw new Error(`${key} does not reach ${locator}`);
}
