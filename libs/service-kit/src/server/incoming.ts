import { Code } from '@connectrpc/connect';
import { ApiError, invalidField, OVERLOADED } from '@penstock/api';
import { charsetOf } from '@penstock/validation';
import { LARGE_BODY_BYTES, type Ticket } from '../load/load-control';
import { decodeText } from '../requests/text';
import type { Incoming } from './edge';
import { isGone, type NodeRequest, type NodeResponse } from './listener';

/**
 * A Node request as the edge sees it. Most calls never ask for their signal, so it is made late.
 */
export function incomingOf(
  request: NodeRequest,
  response: NodeResponse,
  timeoutMs?: number,
): Incoming {
  const deadline = timeoutMs === undefined ? undefined : performance.now() + timeoutMs;
  const remainingMs = () => (deadline === undefined ? undefined : deadline - performance.now());
  let controller: AbortController | undefined;
  let timer: NodeJS.Timeout | undefined;
  let closed = isGone(response);
  let afterClose: (() => void) | undefined;
  response.on('close', () => {
    closed = true;
    afterClose?.();
    clearTimeout(timer);
    // Aborting builds an error with its stack, which a call that has been answered does not need.
    if (!response.writableEnded) controller?.abort();
  });

  function newController(): AbortController {
    const made = new AbortController();
    const remaining = remainingMs() ?? Infinity;
    if (closed || remaining <= 0) made.abort();
    // A timer can fire a little early, and cannot wait for more than 24 days.
    else if (remaining < 2 ** 30) timer = setTimeout(() => made.abort(), remaining + 2);
    return made;
  }

  return {
    header: (name) => request.headers[name]?.toString(),
    signal: () => (controller ??= newController()).signal,
    timeoutMs: remainingMs,
    isAbandoned: () => closed || (remainingMs() ?? Infinity) <= 0,
    afterReply(step) {
      if (closed) step();
      else afterClose = step;
    },
  };
}

interface BodyOptions {
  maxBytes: number;
  tooLarge: () => ApiError;
  ticket: Ticket;
}

/** Reads a call's body, and gives it when the call's turn has come. A large one waits unread. */
export async function readBody(request: NodeRequest, options: BodyOptions): Promise<Buffer> {
  const { maxBytes, tooLarge, ticket } = options;
  const declared = Number(request.headers['content-length']);
  if (declared > maxBytes) throw tooLarge();
  if (declared > LARGE_BODY_BYTES) await ticket.reserve(declared);

  const chunks: Buffer[] = [];
  if (!(await readUpTo(request, declared || Math.min(LARGE_BODY_BYTES, maxBytes), chunks))) {
    // Its length was not declared, and it has turned out to be large.
    if (maxBytes > LARGE_BODY_BYTES) await ticket.reserve(maxBytes);
    if (!(await readUpTo(request, maxBytes, chunks))) throw tooLarge();
  }
  const body = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
  await ticket.start(body.length);
  return body;
}

/** Adds to `chunks`, and says whether the body has ended before they were more than `mostBytes`. */
function readUpTo(request: NodeRequest, mostBytes: number, chunks: Buffer[]): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const cutOff = () => reject(new ApiError(Code.Canceled, 'The request was cut off.'));
    let bytes = chunks.reduce((sum, { length }) => sum + length, 0);
    if (bytes > mostBytes) return resolve(false);
    if (request.readableEnded) return resolve(true);
    if (request.destroyed || ('stream' in request && request.stream.destroyed)) return cutOff();

    const take = (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= mostBytes) return;
      request.off('data', take).pause();
      resolve(false);
    };
    request.on('data', take).resume();
    request.on('error', cutOff);
    request.on('aborted', cutOff);
    request.on('end', () => resolve(true));
  });
}

const DISCARD_PAUSE_MS = 10;

/**
 * Discards the rest of a refused call's body, so that its sender gets to read the refusal. Under
 * overload that is done slowly, or reading large bodies would take the time that refusing them saves.
 */
export function discardBody(request: NodeRequest, { reason }: ApiError): void {
  let bytes = 0;
  const pace = ({ length }: Buffer) => {
    bytes += length;
    if (bytes < LARGE_BODY_BYTES) return;
    bytes = 0;
    request.pause();
    setTimeout(() => request.resume(), DISCARD_PAUSE_MS);
  };
  if (reason === OVERLOADED) request.on('data', pace);
  request.resume();
}

/** A request's body as text, in the charset that its `Content-Type` names, and otherwise UTF-8. */
export function bodyText(body: Buffer, contentType = ''): string {
  const charset = charsetOf(contentType);
  const text = decodeText(body, charset);
  if (text === undefined) throw invalidField('', `The body is not ${charset ?? 'UTF-8'} text.`);
  return text;
}
