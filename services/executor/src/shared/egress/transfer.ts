import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';

/**
 * Ends a request early. It does the job of an `AbortController` for one listener at a time, and
 * costs a small part of what that does.
 */
export class Interrupter {
  reason: Error | undefined;
  listener: ((reason: Error) => void) | undefined;

  interrupt(reason: Error): void {
    this.reason ??= reason;
    this.listener?.(this.reason);
  }
}

export interface RawReply {
  status: number;
  headers: IncomingHttpHeaders;
  /** The error is what cut it short. */
  body: Buffer | 'too large' | Error;
}

/** Sends a request and gathers its reply, with no stream between. It fails only if no reply begins. */
export function transfer(
  dispatcher: Dispatcher,
  request: Dispatcher.DispatchOptions,
  { interrupter, mostBytes }: { interrupter: Interrupter; mostBytes: number },
): Promise<RawReply> {
  return new Promise((resolve, reject) => {
    let head: Omit<RawReply, 'body'> | undefined;
    const chunks: Buffer[] = [];
    let bytes = 0;
    const end = (body: RawReply['body']) => {
      interrupter.listener = undefined;
      if (head) resolve({ status: head.status, headers: head.headers, body });
      else reject(body);
    };

    if (interrupter.reason) return end(interrupter.reason);
    interrupter.listener = end;
    dispatcher.dispatch(request, {
      onRequestStart(controller) {
        if (interrupter.reason) controller.abort(interrupter.reason);
        else interrupter.listener = (reason) => controller.abort(reason);
      },
      onResponseStart(_, status, headers) {
        if (status >= 200) head = { status, headers };
      },
      onResponseData(controller, chunk) {
        chunks.push(chunk);
        bytes += chunk.length;
        if (bytes <= mostBytes) return;
        end('too large');
        controller.abort(new RangeError('The reply is too large'));
      },
      onResponseEnd: () => end(Buffer.concat(chunks)),
      onResponseError: (_, error) => end(error),
    });
  });
}
