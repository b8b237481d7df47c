import {
  callTool,
  closeWidget,
  openWidget,
  restate,
  TerminalError,
  widgetEvents,
} from 'penstock/sdk';

const PHRASES = [
  '¿Dónde está la estación?',
  'Quisiera un café, por favor.',
  '¿Cuánto cuesta esto?',
];
const DAY_MS = 86_400_000;

async function speak(ctx: restate.Context, tool: 'voice_send' | 'voice_render', args: object) {
  const { success, error } = await callTool(ctx, tool, args, { role: 'tutor' });
  if (!success) throw new TerminalError(error);
}

export default restate.service({
  name: 'drill',
  handlers: {
    run: async (ctx: restate.Context) => {
      const text = PHRASES[Math.floor((await ctx.date.now()) / DAY_MS) % PHRASES.length];
      await speak(ctx, 'voice_send', { text, caption: 'Listen, and say it back.' });

      const page = { file: 'ui://spanish/dictation', to: 'owner', ttlHours: 12 };
      const { widgetId, expiresAt } = await openWidget(ctx, page);
      await speak(ctx, 'voice_render', { text, widget: { widgetId, name: 'phrase' } });

      const submits = await widgetEvents<{ heard: string }>(ctx, widgetId, {
        expiresAtMs: expiresAt,
      });
      const news = await submits.next();
      await closeWidget(ctx, widgetId);
      return { text, heard: news.kind === 'submits' ? news.submits[0]?.data.heard : null };
    },
  },
});
