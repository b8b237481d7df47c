import { RestatePromise, TerminalError, type Context } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { bytesOf } from './blobs';
import { hostOf, type Platform } from './host';
import { parseJson } from './json';
import { fitting, jsonOf } from './values';
import type {
  MediaOptions,
  WidgetNews,
  WidgetOptions,
  Widgets,
  WidgetSubmit,
  WidgetSubscription,
  WidgetUpdate,
} from './widget-types';

const HOUR_MS = 3_600_000;
const DEFAULT_TTL_HOURS = 24;
/** A request can stay open for ten years. */
const ttlRule = z
  .number()
  .positive()
  .max(3650 * 24);
/** Restate cannot sleep for ever. */
const LAST_MS = Date.UTC(2200, 0);

const idRule = z.string().min(1);
const milliseconds = z.number().min(0);
const expiryRule = z.union([milliseconds, z.iso.datetime().transform(Date.parse)]).optional();

/** `ui://shop/pick-list` is "Pick list". */
function titleOf(file: string | undefined): string {
  const name = /([^/.]+)[^/]*$/.exec(file ?? '')?.[1]?.replace(/[_-]/g, ' ') ?? 'a page for you';
  return name.charAt(0).toUpperCase() + name.slice(1);
}

function audienceOf(to: WidgetOptions['to']) {
  if (to === undefined || to === 'invocation') return {};
  if (to === 'ops') return { to };
  if (to === 'owner') return { assignees: { role: to } };
  return typeof to === 'object' && to && 'kind' in to ? { surfaces: [to] } : { assignees: to };
}

/** Shows people a page. It outlives a run that succeeds, and closes with one that ends otherwise. */
export function openWidget(
  ctx: Context,
  options: WidgetOptions,
): RestatePromise<{ widgetId: string; expiresAt: string }> {
  return hostOf(ctx, 'openWidget').step('openWidget', (platform) => open(platform, options));
}

/** Replaces a page's state, or has the pages that are showing hear an event. */
export function updateWidget(
  ctx: Context,
  update: WidgetUpdate,
): RestatePromise<{ wasOpen: boolean }> {
  return hostOf(ctx, 'updateWidget').step('updateWidget', (platform) => push(platform, update));
}

/** Closes a page, and removes its state and media. */
export function closeWidget(ctx: Context, widgetId: string): RestatePromise<{ wasOpen: boolean }> {
  return hostOf(ctx, 'closeWidget').step('closeWidget', (platform) => close(platform, widgetId));
}

/** Stores a file with a widget, for as long as that is open. None of its bytes is journaled. */
export function attachWidgetMedia(
  ctx: Context,
  media: MediaOptions,
): RestatePromise<{ name: string }> {
  return hostOf(ctx, 'attachWidgetMedia').step('attachWidgetMedia', (platform) =>
    attach(platform, media),
  );
}

/** @internal */
export function widgetsOn(platformOf: () => Platform): Widgets {
  return {
    open: (options) => open(platformOf(), options),
    push: (update) => push(platformOf(), update),
    attachMedia: (media) => attach(platformOf(), media),
    close: (widgetId) => close(platformOf(), widgetId),
  };
}

async function open(platform: Platform, options: WidgetOptions) {
  const { title, message, about, to, ttlHours = DEFAULT_TTL_HOURS, ...widget } = { ...options };
  const request = {
    title: title ?? titleOf(widget.file),
    message,
    about,
    widget,
    expiresInMs: fitting(ttlRule, ttlHours, 'ttlHours') * HOUR_MS,
    ...audienceOf(to),
  };
  const { id, expiresAt } = await platform.askPeople('widget', jsonOf(request, 'The page'), true);
  return { widgetId: id, expiresAt };
}

async function push(platform: Platform, { widgetId, state, event }: WidgetUpdate) {
  const id = fitting(idRule, widgetId, 'widgetId');
  const change = {
    id,
    stateJson: jsonOf(state, 'The state'),
    eventJson: jsonOf(event, 'The event'),
  };
  return { wasOpen: await platform.pushToWidget(change) };
}

async function close(platform: Platform, widgetId: string) {
  const id = fitting(idRule, widgetId, 'widgetId');
  return { wasOpen: await platform.pushToWidget({ id, close: true }) };
}

async function attach(
  platform: Platform,
  { widgetId, name, contentType = '', load }: MediaOptions,
) {
  const id = fitting(idRule, widgetId, 'widgetId');
  fitting(idRule, name, 'name');
  if (typeof load !== 'function') throw new TerminalError('load must be a function');
  const content = bytesOf(await load(), 'What load gives');
  await platform.pushToWidget({ id, media: { name, contentType, content } });
  return { name };
}

/** Follows a widget's submits, from its first. `expiresAtMs` may be its `expiresAt` as it is. */
export function widgetEvents<Data = unknown>(
  ctx: Context,
  widgetId: string,
  options: { expiresAtMs?: number | string | undefined } = {},
): RestatePromise<WidgetSubscription<Data>> {
  const opening = hostOf(ctx, 'widgetEvents').step('widgetEvents', async () => ({
    id: fitting(idRule, widgetId, 'widgetId'),
    untilMs: fitting(expiryRule, options.expiresAtMs, 'expiresAtMs'),
  }));
  return opening.map((opened, failure) => {
    if (!opened) throw failure;
    return subscriptionOf(ctx, opened.id, opened.untilMs);
  });
}

function subscriptionOf<Data>(ctx: Context, id: string, untilMs = LAST_MS) {
  let cursor: number | undefined = 0;

  /** How long to wait for a submit after this one. */
  async function restAfter(after: number, timeoutMs: number, platform: Platform) {
    const restMs = Math.ceil(Math.min(timeoutMs, untilMs - platform.now()));
    if (restMs <= 0) return 0;
    const { lastSeq, closed } = await platform.takeSubmits(id, after, true);
    return closed || lastSeq > after ? 0 : restMs;
  }

  return {
    async next({ timeoutMs = Infinity } = {}): Promise<WidgetNews<Data>> {
      const after = cursor;
      if (after === undefined) throw new TerminalError('The subscription is closed');
      const wait = hostOf(ctx, 'next').wait('nextOfWidget', 'submits');
      const restMs = await wait.open((platform) =>
        restAfter(
          after,
          fitting(milliseconds, Math.min(timeoutMs, LAST_MS), 'timeoutMs'),
          platform,
        ),
      );
      if (restMs > 0) await wait.rest(restMs);
      const submits = await wait.close(async (platform): Promise<WidgetSubmit<Data>[]> =>
        parseJson((await platform.takeSubmits(id, after, false)).submitsJson),
      );
      if (cursor !== undefined) cursor = submits.at(-1)?.seq ?? after;
      return submits.length > 0 ? { kind: 'submits', submits } : { kind: 'timeout' };
    },
    close() {
      cursor = undefined;
      return RestatePromise.resolve(undefined);
    },
  };
}
