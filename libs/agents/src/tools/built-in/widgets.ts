import { parsePlain } from '@penstock/json';
import { z } from 'zod';
import { builtIn } from './built-in';

const HOUR_MS = 3_600_000;

const widgetId = z.string().min(1);

const HOW_TO_WRITE =
  'One HTML document with inline scripts and styles, which can load nothing. Its script has ' +
  'penstock.input, penstock.submit(data), penstock.onState(listener) and penstock.onEvent(listener). ' +
  'Hide the buttons that submit if penstock.canSubmit is false.';

export const WIDGET_TOOLS = [
  builtIn({
    name: 'widget_open',
    description: 'Shows people a page, from a file or from html, and gives its widgetId.',
    permission: 'request:create',
    effect: 'changes',
    input: z.object({
      title: z.string().min(1),
      file: z
        .string()
        .optional()
        .describe('Such as ui://penstock/form, whose input is { schema }.'),
      html: z.string().optional().describe(HOW_TO_WRITE),
      input: z.record(z.string(), z.unknown()).optional(),
      to: z
        .union([z.array(z.string()), z.literal('owner').transform(() => ['role:owner'])])
        .optional()
        .describe(
          'Addresses or groups, or "owner" for the owners. Leave it out for the usual place.',
        ),
      ttlHours: z.number().positive().default(24),
      deliver: z.literal('chat').optional().describe("Hands each submit to the chat's agent."),
    }),
    choosesDestination: ({ to }) => to !== undefined,
    async run({ title, to: assignees, ttlHours, ...widget }, reach) {
      const request = { title, assignees, widget, expiresInMs: ttlHours * HOUR_MS };
      const { id, expiresAt } = await reach.askPeople('widget', JSON.stringify(request), true);
      return { widgetId: id, expiresAt };
    },
  }),

  builtIn({
    name: 'widget_update',
    description: "Replaces an open page's state, or sends it an event.",
    permission: 'request:create',
    effect: 'changes',
    input: z.object({ widgetId, state: z.unknown().optional(), event: z.unknown().optional() }),
    async run({ widgetId: id, state, event }, reach) {
      const change = { id, stateJson: JSON.stringify(state), eventJson: JSON.stringify(event) };
      return { wasOpen: await reach.pushToWidget(change) };
    },
  }),

  builtIn({
    name: 'widget_close',
    description: 'Closes a page.',
    permission: 'request:create',
    effect: 'changes',
    input: z.object({ widgetId }),
    run: async ({ widgetId: id }, reach) => ({
      wasOpen: await reach.pushToWidget({ id, close: true }),
    }),
  }),

  builtIn({
    name: 'widget_submits',
    description: 'Lists what people have submitted on a page so far, oldest first.',
    permission: 'request:read',
    effect: 'reads',
    input: z.object({
      widgetId,
      after: z.int32().min(0).default(0).describe('The last seq seen.'),
    }),
    async run({ widgetId: id, after }, reach) {
      const { submitsJson, closed } = await reach.takeSubmits(id, after, false);
      return { submits: parsePlain(submitsJson), closed };
    },
  }),
];
