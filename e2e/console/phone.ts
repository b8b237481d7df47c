export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

export const request = (page, title) => page.getByRole('article', { name: title, exact: true });

/** Gives a function that taps where an element is at this moment, whatever is there by then. */
export async function aimAt(locator) {
  await locator.tap({ trial: true });
  const { x, y, width, height } = await locator.boundingBox();
  return () => locator.page().touchscreen.tap(x + width / 2, y + height / 2);
}

/** Where each card is. */
export const placesOn = (page) =>
  page.getByRole('article').evaluateAll((cards) =>
    cards.map((card) => {
      const { top, height } = card.getBoundingClientRect();
      return [card.ariaLabel, Math.round(top), Math.round(height)];
    }),
  );

/** Keeps the page from hearing anything until the function that this gives is called. */
export async function holdReads(page) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(/ListRequests|GetRequest|ReadWidget/, (route) =>
    released.then(() => route.continue()),
  );
  return release;
}
