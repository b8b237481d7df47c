import { eventually, exampleFiles, Office, useModels, usePeople } from '@penstock/test-harness';
import { useBrowser } from '@penstock/test-harness/browser';
import { button, field } from './gestures';

const models = useModels();
const world = usePeople();
const browser = useBrowser();

test("a widget plays the clip that a role's voice has rendered", async () => {
  const office = await (await Office.create(world)).connect();
  const { tenant } = office;
  const owner = await office.hire('Owner', { role: 'owner' });
  const folder = world.stack.features({
    ...exampleFiles('drills'),
    'penstock.yaml': JSON.stringify({ models: { voice: models.settings('openai') } }),
  });
  await world.stack.addWorker(tenant, folder, { MODEL_KEY: models.key }).serving();
  const runId = await tenant.start('drill');
  await office.pending(runId);

  const page = await browser.open(owner.signedIn, '/inbox');
  await button(page, 'Open').click();
  const frame = page.frameLocator('iframe');
  await field(frame, 'What do you hear?').click();
  const clip = frame.locator('audio[src]');
  await clip.evaluate((audio) => audio.play());
  await eventually(async () => expect(await clip.evaluate(({ ended }) => ended)).toBe(true));
  const { input } = models.speeches[1];
  // The fake speaks each character for one frame of 1,152 samples.
  expect(await clip.evaluate(({ currentTime }) => currentTime)).toBeCloseTo(
    (input.length * 1152) / 44_100,
    1,
  );

  await field(frame, 'What do you hear?').fill(input);
  await button(frame, 'Send').click();
  expect((await tenant.ended(runId)).output).toEqual({ text: input, heard: input });
});
