import type { RestatePromise } from '@restatedev/restate-sdk';
import type { Surface } from './context';
import type { About } from './contexts';
import type { Assignee } from './request-types';

/** The `actionId` of an approval that its page has answered. */
export const APPROVAL_WIDGET_ACTION_ID = 'widget';

/** The pages that Penstock has itself, to be given as a `file`. */
export const ENGINE_WIDGETS = {
  /** Its input is `{ schema?, values? }`. The default schema is that of its request. */
  form: 'ui://penstock/form',
  /**
   * It shows its input, and submits `{ verdict: 'approve' | 'deny', note }`. On an approval, its
   * Deny answers with the action `deny`.
   */
  review: 'ui://penstock/review',
} as const;

/** One of `file` and `html`. */
export interface WidgetPage {
  /** `ui://<feature>/<name>` is `<name>.html`, anywhere in that feature's folder. */
  file?: string | undefined;
  html?: string | undefined;
  /** The page reads it as `penstock.input`. */
  input?: unknown;
}

/** A page that answers a request. */
export interface RequestWidget extends WidgetPage {
  /** Of the button that opens it. */
  label?: string | undefined;
}

export interface WidgetOptions extends RequestWidget {
  /** The default is made from the file's name. */
  title?: string | undefined;
  message?: string | undefined;
  /**
   * The people who may use it, or else where it is shown to anyone who may answer requests. That
   * is a surface, `'ops'` or, by default, `'invocation'`. `'owner'` means the members with that role.
   */
  to?: Assignee | Assignee[] | Surface | undefined;
  /** The default is 24. */
  ttlHours?: number | undefined;
  /** With `chat`, each submit also goes to the chat's agent, as that person. */
  deliver?: 'chat' | undefined;
  /** The contexts which that agent is given. */
  about?: About | undefined;
}

/** What `load` may give: bytes, or text. */
export type MediaContent = Uint8Array | ArrayBuffer | string;

export interface MediaOptions {
  widgetId: string;
  /** The page asks for it by this, with `penstock.media(name)`. */
  name: string;
  /** The default follows from the name. */
  contentType?: string | undefined;
  /** It runs inside the step, and gives up to 4 MiB. */
  load: () => MediaContent | Promise<MediaContent>;
}

export interface WidgetUpdate {
  widgetId: string;
  state?: unknown;
  event?: unknown;
}

/** Reaches widgets from inside a step or a tool. */
export interface Widgets {
  /** As `openWidget`. */
  open(options: WidgetOptions): Promise<{ widgetId: string; expiresAt: string }>;
  /** As `updateWidget`. */
  push(update: WidgetUpdate): Promise<{ wasOpen: boolean }>;
  /** As `attachWidgetMedia`. */
  attachMedia(media: MediaOptions): Promise<{ name: string }>;
  /** As `closeWidget`. */
  close(widgetId: string): Promise<{ wasOpen: boolean }>;
}

export interface WidgetSubmit<Data = unknown> {
  /** Counts a widget's submits from 1. */
  seq: number;
  /** Whatever the page has sent. Only Penstock's own form has it checked, against its schema. */
  data: Data;
  /** `member:<address>` or `key:<id>`. */
  by: string;
  name: string;
  /** An ISO 8601 instant. */
  at: string;
}

/** Up to 100 submits, oldest first, or word that none came in time. */
export type WidgetNews<Data = unknown> =
  { kind: 'submits'; submits: WidgetSubmit<Data>[] } | { kind: 'timeout' };

export interface WidgetSubscription<Data = unknown> {
  /**
   * Gives what has come since the last call, or waits for it. Await it on its own. The wait ends
   * after `timeoutMs`, when the subscription expires, or when the widget closes.
   */
  next(options?: { timeoutMs?: number }): Promise<WidgetNews<Data>>;
  /** Ends the subscription, and leaves the page open. */
  close(): RestatePromise<void>;
}
