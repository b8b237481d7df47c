import { create, toJson } from '@bufbuild/protobuf';
import {
  APPROVE,
  DENY,
  reachSchema,
  requestOptionSchemas,
  WIDGET_ACTION,
  type RequestKind,
} from '@penstock/graph';
import { isJsonObject, printJson, type Json, type JsonObject } from '@penstock/json';
import { findViolations } from '@penstock/validation';
import { invalid } from './errors';
import { RequestSpecSchema, type RequestSpec } from './gen/penstock/hitl/v1/requests_pb';

const DEFAULT_ACTIONS = [
  { id: APPROVE, style: 'primary' },
  { id: DENY, style: 'danger' },
];

/** Checks what a helper or a node was given, and fills in what has a default. */
export function requestSpecOf(kind: RequestKind, given: unknown): RequestSpec {
  const { data: options } = requestOptionSchemas[kind].safeParse(given);
  if (!options) throw invalid(findViolations(requestOptionSchemas[kind], given));

  const { title, message = '', expiresInMs } = options;
  const hasActions = kind === 'approval' || kind === 'grant';
  const listed: { id: string; label?: string | undefined }[] =
    ('actions' in options && options.actions) || (hasActions ? DEFAULT_ACTIONS : []);
  const widget = 'widget' in options ? options.widget : undefined;
  const label = widget?.label ?? listed.find(({ id }) => id === WIDGET_ACTION)?.label ?? 'Open';
  const actions =
    widget && kind === 'approval'
      ? [{ id: WIDGET_ACTION, label }, ...listed.filter(({ id }) => id !== WIDGET_ACTION)]
      : listed;
  const schema =
    ('inputSchema' in options && options.inputSchema) ||
    ('responseSchema' in options && options.responseSchema);
  return create(RequestSpecSchema, {
    ...options,
    kind,
    title: title.replace(/[\s\p{Cc}]+/gu, ' ').toWellFormed(),
    message: message.toWellFormed(),
    actions: actions.map((action) => ({ ...action, label: action.label ?? labelOf(action.id) })),
    schemaJson: schema ? printJson(schema) : '',
    expiresInMs: expiresInMs ?? undefined,
    neverExpires: expiresInMs === null,
    widget: widget && {
      ...widget,
      label,
      html: widget.html?.toWellFormed(),
      inputJson: widget.input === undefined ? '' : printJson(widget.input),
    },
    about: reachSchema.safeParse(options.about).data,
  });
}

/**
 * The reverse of `requestSpecOf`, for a spec that a caller has sent. `parse` reads the JSON that it
 * holds.
 */
export function requestOptionsOf(spec: RequestSpec, parse: (text: string, field: string) => Json) {
  const schema = spec.schemaJson ? parse(spec.schemaJson, 'schema') : undefined;
  const json = toJson(RequestSpecSchema, spec);
  const { kind, schemaJson: _, neverExpires, ...options } = isJsonObject(json) ? json : {};
  const { inputJson, ...widget }: JsonObject = isJsonObject(options.widget) ? options.widget : {};
  if (typeof inputJson === 'string') widget.input = parse(inputJson, 'widget.input');
  return {
    ...options,
    ...(spec.widget && { widget }),
    ...(spec.escalate && { escalate: { afterMs: spec.escalate.afterMs, to: spec.escalate.to } }),
    ...(schema !== undefined && { [kind === 'input' ? 'inputSchema' : 'responseSchema']: schema }),
    ...(neverExpires && { expiresInMs: null }),
  };
}

/** A request's buttons, in order. Pressing one answers with its `id` as the action. */
export function choicesOf({ actions, options }: RequestSpec) {
  return [...actions, ...options.map((option) => ({ id: option, label: option, style: '' }))];
}

/** Pressing it decides nothing: it opens the page that does. */
export function opensWidget({ widget }: RequestSpec, action: string): boolean {
  return widget !== undefined && action === WIDGET_ACTION;
}

/**
 * Whether an approval's action must come with data that fits its schema. A denial needs none, and
 * where there is a page, only the page gathers data.
 */
export function needsData({ schemaJson, widget }: RequestSpec, action: string): boolean {
  return schemaJson !== '' && !widget && action !== DENY;
}

/** What an action's button says. */
export function actionLabel(spec: RequestSpec, action: string): string {
  return choicesOf(spec).find(({ id }) => id === action)?.label ?? labelOf(action);
}

/** How many must choose an action. */
export function quorumFor({ quorum = 1, denyQuorum = 1 }: RequestSpec, action: string): number {
  return action === DENY ? denyQuorum : quorum;
}

/** `send_back` is "Send back". */
function labelOf(id: string): string {
  return capitalized(id.replace(/(?<=.)[_-](?=.)/g, ' '));
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
