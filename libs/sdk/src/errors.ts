import { inspect } from 'node:util';

const MOST_CAUSES = 8;

/**
 * An error's message, followed by those of its causes, as in
 * "fetch failed: other side closed (UND_ERR_SOCKET)".
 */
export function messageOf(error: unknown): string {
  const message: unknown = Reflect.get(Object(error), 'message') ?? error;
  const name = error instanceof Error ? error.name : '';
  let text = typeof message === 'string' ? message || name : inspect(message);
  for (const cause of causesOf(error).map(describeCause)) {
    // Many errors repeat their cause in their own message.
    if (cause.some((part) => !text.includes(part))) text += `: ${inWords(cause)}`;
  }
  return text;
}

/** Restate keeps only the message of an error, so this writes its causes into that. */
export function withCauses(error: unknown): unknown {
  if (causesOf(error).length > 0) {
    Reflect.defineProperty(Object(error), 'message', {
      value: messageOf(error),
      configurable: true,
    });
  }
  return error;
}

/** A connection that fails at each of a host's addresses has an error for each, in `errors`. */
function causesOf(error: unknown): unknown[] {
  const found = new Set([error]);
  for (const each of found) {
    const { cause, errors } = Object(each);
    for (const next of [cause ?? [], Array.isArray(errors) ? errors : []].flat()) {
      if (found.size <= MOST_CAUSES) found.add(next);
    }
  }
  return [...found].slice(1);
}

/** Its message and its code. Its other members are left out, since they may hold a credential. */
function describeCause(cause: unknown): string[] {
  const { message = cause, code } = Object(cause);
  if (typeof message !== 'string' || message === '') return [];
  return typeof code === 'string' && !message.includes(code) ? [message, code] : [message];
}

function inWords([message = '', code]: string[]): string {
  return code ? `${message} (${code})` : message;
}
