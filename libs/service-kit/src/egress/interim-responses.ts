import { subscribe } from 'node:diagnostics_channel';
import { maxHeaderSize } from 'node:http';
import type { Socket } from 'node:net';

/** 101 is left out, since it is the final answer to a request for another protocol. */
const INTERIM_STATUS = /^HTTP\/1\.[01] 1(?!01)\d\d/;
const STATUS_BYTES = 'HTTP/1.1 100'.length;
const END_OF_HEAD = /\r?\n\r?\n/;

let isSubscribed = false;

/**
 * Makes this process's HTTP requests, those of `fetch` included, wait past a `100 Continue`.
 *
 * A client must accept any 1xx response, even one that it did not ask for (RFC 9110, section 15.2).
 * undici drops the connection on a 100 and has no option against that, so a request that the other
 * side has carried out would look failed, and be sent again.
 */
export function skipInterimResponses(): void {
  if (isSubscribed) return;
  isSubscribed = true;
  subscribe('undici:client:sendHeaders', (message) => {
    const { socket, headers }: { socket: Socket; headers: string } = Object(message);
    // Only an HTTP/1.1 request starts with a request line.
    if (/^\S+ \S+ HTTP\/1\.1\r\n/.test(headers)) skipUntilFinalResponse(socket);
  });
}

/** Reads the socket ahead of undici, and puts back all that follows the interim responses. */
function skipUntilFinalResponse(socket: Socket): void {
  let received = Buffer.alloc(0);
  socket.prependListener('readable', function readAhead() {
    for (let chunk; (chunk = socket.read());) {
      received = received.length === 0 ? chunk : Buffer.concat([received, chunk]);
    }
    while (INTERIM_STATUS.test(received.toString('latin1', 0, STATUS_BYTES))) {
      const end = END_OF_HEAD.exec(received.toString('latin1', 0, maxHeaderSize));
      if (end) received = received.subarray(end.index + end[0].length);
      else if (received.length < maxHeaderSize) return;
      else break;
    }
    if (received.length < STATUS_BYTES) return;
    socket.off('readable', readAhead);
    socket.unshift(received);
  });
}
