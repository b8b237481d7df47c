import { z } from 'zod';
import { limitsOf, modelOf, required } from '../library';
import { bookModelSpend, requireBudget, requirePrices } from '../models/cost-limit';
import { withRetries } from '../models/retries';
import { toolOf, type Use } from './tool';

/** At the bit rate of OpenAI's MP3, longer texts would not fit a message's file, or a widget's. */
const LONGEST_SENT = 1500;
const LONGEST_RENDERED = 3000;

const spoken = (most: number) =>
  z
    .string()
    .regex(/\S/, 'This cannot be empty')
    .max(most)
    .describe('Exactly what is to be spoken.');

/** The tools that speak in the voice of a call's role. */
export const VOICE_TOOLS = [
  toolOf({
    name: 'voice_send',
    description: 'Speaks a text in your voice, and sends it to people as a voice message.',
    input: z.strictObject({
      text: spoken(LONGEST_SENT),
      caption: z
        .string()
        .max(1000)
        .optional()
        .describe('Is shown with the clip, and is not spoken.'),
    }),
    async run({ text, caption }, use) {
      const { content, extension } = await render(text, use);
      const file = {
        name: `voice.${extension}`,
        base64: Buffer.from(content).toString('base64'),
        voice: true,
      };
      const place = use.surface ? { surface: use.surface } : { to: 'owner' };
      const message = {
        text: caption?.trim() || 'Voice message',
        parseMode: 'plain',
        file,
        ...place,
      };
      return { deliveryId: await use.platform.asOneChange().notify(JSON.stringify(message)) };
    },
  }),
  toolOf({
    name: 'voice_render',
    description: "Speaks a text in your voice, and stores the clip as an open page's media.",
    input: z.strictObject({
      text: spoken(LONGEST_RENDERED),
      widget: z.strictObject({
        widgetId: z.string().min(1),
        name: z
          .string()
          .min(1)
          .describe('The page asks for the clip by this, with penstock.media(name).'),
      }),
    }),
    async run({ text, widget: { widgetId: id, name } }, use) {
      const { content, contentType } = await render(text, use);
      const wasOpen = await use.platform
        .asOneChange()
        .pushToWidget({ id, media: { name, contentType, content } });
      return { name, contentType, size: content.length, wasOpen };
    },
  }),
];

/** Speaks a text within the run's cost limit, and books what that has cost. */
async function render(given: string, { context, platform, library, limiter }: Use) {
  const { role, scenarioId } = context.auth;
  if (!role) throw new Error('The call has no role, so there is no voice to speak in');
  const { speech } = required(library.roles, 'role', role);
  if (!speech) {
    throw new Error(
      `The role "${role}" has no voice. Give its frontmatter speech: { modelRef, voice }`,
    );
  }
  const model = modelOf(library, speech.modelRef);
  const { maxCostUsd } = limitsOf(library, scenarioId);
  if (maxCostUsd) requirePrices(model);

  const text = platform.withoutRedactedValues(given);
  // Most workers never speak, and the AI SDK is large.
  const { speak } = await import('../models/speech');
  const clip = await withRetries(model, context.signal, () =>
    limiter.run(platform, model, async () => {
      await requireBudget(platform, maxCostUsd);
      return speak(model, speech, text, context.signal);
    }),
  );
  const characters = Array.from(text).length;
  const costUsd = Number(((characters * (model.prices?.input ?? 0)) / 1e6).toPrecision(12));
  await bookModelSpend(platform, model, costUsd, { calls: 1, characters });
  return clip;
}
