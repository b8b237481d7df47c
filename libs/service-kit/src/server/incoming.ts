import { Code } from '@connectrpc/connect';
import { ApiError, invalidField } from '@penstock/api';
import { charsetOf } from '@penstock/validation';
import { decodeText } from '../requests/text';
import type { Incoming } from './edge';
import type { NodeRequest, NodeResponse } from './listener';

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
  let closed = false;
  response.once('close', () => {
    closed = true;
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
  };
}

/** What lies past the limit is discarded unread, so that the sender still gets the refusal. */
export function readBody(
  request: NodeRequest,
  maxBytes: number,
  tooLarge: () => ApiError,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const cutOff = () => reject(new ApiError(Code.Canceled, 'The request was cut off.'));
    if (Number(request.headers['content-length']) > maxBytes) return reject(tooLarge());
    if (request.destroyed || ('stream' in request && request.stream.destroyed)) return cutOff();

    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      const wasWithinLimit = bytes <= maxBytes;
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
      else if (wasWithinLimit) reject(tooLarge());
    });
    request.on('error', cutOff);
    request.on('aborted', cutOff);
    request.on('end', () => resolve(Buffer.concat(chunks)));
  });
}

/** A request's body as text, in the charset that its `Content-Type` names, and otherwise UTF-8. */
export function bodyText(body: Buffer, contentType = ''): string {
  const charset = charsetOf(contentType);
  const text = decodeText(body, charset);
  if (text === undefined) throw invalidField('', `The body is not ${charset ?? 'UTF-8'} text.`);
  return text;
}
