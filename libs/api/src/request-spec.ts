import { create, toJson } from '@bufbuild/protobuf';
import {
  APPROVE,
  DENY,
  findViolations,
  requestOptionSchemas,
  type RequestKind,
} from '@penstock/graph';
import { isJsonObject, printJson, type Json } from '@penstock/json';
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
  const actions: { id: string; label?: string | undefined }[] =
    ('actions' in options && options.actions) || (hasActions ? DEFAULT_ACTIONS : []);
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
  });
}

/** The other way, for a spec that a caller has sent. `schema` is its `schemaJson`, parsed. */
export function requestOptionsOf(spec: RequestSpec, schema: Json | undefined): object {
  const json = toJson(RequestSpecSchema, spec);
  const { kind, schemaJson: _, neverExpires, ...options } = isJsonObject(json) ? json : {};
  return {
    ...options,
    ...(spec.escalate && { escalate: { afterMs: spec.escalate.afterMs, to: spec.escalate.to } }),
    ...(schema !== undefined && { [kind === 'input' ? 'inputSchema' : 'responseSchema']: schema }),
    ...(neverExpires && { expiresInMs: null }),
  };
}

/** A request's buttons, in order. Pressing one answers with its `id` as the action. */
export function choicesOf({ actions, options }: RequestSpec) {
  return [...actions, ...options.map((option) => ({ id: option, label: option, style: '' }))];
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
