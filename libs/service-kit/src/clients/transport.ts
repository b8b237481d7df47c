import http from 'node:http';
import https from 'node:https';
import type { DescMessage, DescMethodUnary, MessageInitShape } from '@bufbuild/protobuf';
import { Code, ConnectError, type Transport, type UnaryResponse } from '@connectrpc/connect';
import { decode } from '../encoding/decode';
import { encode } from '../encoding/encode';

export interface TransportOptions {
  baseUrl: string;
  /** They go with every call. */
  headers?: Record<string, string>;
  defaultTimeoutMs?: number;
}

interface Reply {
  status: number;
  type: string | undefined;
  body: Buffer;
}

/**
 * Connect over HTTP/1.1, which spreads calls over replicas, and in which one stuck call holds up no
 * other. Connect's own transport takes several times as long for a unary call, and longer to load
 * than a command takes to run. It still makes the streams, and reads the errors.
 */
export function createTransport(options: TransportOptions): Transport & { close(): void } {
  const { baseUrl, headers: always = {}, defaultTimeoutMs } = options;
  const client = baseUrl.startsWith('https:') ? https : http;
  const agent = new client.Agent({ keepAlive: true, timeout: 30_000 });
  const root = baseUrl.replace(/\/?$/, '/');
  const timeoutOf = (given = defaultTimeoutMs) => (given && given > 0 ? given : undefined);

  async function unary<Input extends DescMessage, Output extends DescMessage>(
    method: DescMethodUnary<Input, Output>,
    signal: AbortSignal | undefined,
    givenTimeoutMs: number | undefined,
    given: ConstructorParameters<typeof Headers>[0],
    input: MessageInitShape<Input>,
  ): Promise<UnaryResponse<Input, Output>> {
    const timeoutMs = timeoutOf(givenTimeoutMs);
    const headers = {
      ...always,
      ...(given instanceof Headers || Array.isArray(given) ? Object.fromEntries(given) : given),
      'content-type': 'application/proto',
      'connect-protocol-version': '1',
      ...(timeoutMs && { 'connect-timeout-ms': String(Math.ceil(timeoutMs)) }),
    };
    const url = `${root}${method.parent.typeName}/${method.name}`;
    const request = client.request(url, { method: 'POST', agent, headers, signal });
    const reply = await replyTo(request, encode(method.input, input), timeoutMs).catch(
      (error: unknown) => {
        throw signal?.aborted ? ConnectError.from(signal.reason, Code.Canceled) : error;
      },
    );
    if (reply.status !== 200 || reply.type !== 'application/proto') throw await errorIn(reply);
    return {
      stream: false,
      service: method.parent,
      method,
      message: decode(method.output, reply.body),
      // Penstock's replies have no headers of their own, and making these is slow.
      get header() {
        return new Headers();
      },
      get trailer() {
        return new Headers();
      },
    };
  }

  return {
    unary,
    async stream(method, signal, timeoutMs, given, ...rest) {
      const { createConnectTransport } = await import('@connectrpc/connect-node');
      const own = createConnectTransport({ baseUrl, httpVersion: '1.1', defaultTimeoutMs });
      return own.stream(
        method,
        signal,
        timeoutMs,
        { ...always, ...Object.fromEntries(new Headers(given)) },
        ...rest,
      );
    },
    close: () => agent.destroy(),
  };
}

function replyTo(request: http.ClientRequest, body: Buffer, timeoutMs: number | undefined) {
  return new Promise<Reply>((resolve, reject) => {
    const fail = (error: Error) => {
      clearTimeout(timer);
      // Connect says ABORTED of a connection that breaks, and UNAVAILABLE of one that is not made.
      const isBroken = 'code' in error && ['ECONNRESET', 'EPIPE'].includes(String(error.code));
      reject(ConnectError.from(error, isBroken ? Code.Aborted : Code.Unavailable));
    };
    const late = () =>
      request.destroy(new ConnectError('the operation timed out', Code.DeadlineExceeded));
    const timer = timeoutMs === undefined ? undefined : setTimeout(late, timeoutMs);
    request.on('error', fail).on('response', (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', fail);
      response.on('end', () => {
        clearTimeout(timer);
        const { statusCode: status = 0, headers } = response;
        resolve({ status, type: headers['content-type'], body: Buffer.concat(chunks) });
      });
    });
    request.end(body);
  });
}

async function errorIn({ status, body }: Reply): Promise<ConnectError> {
  const { codeFromHttpStatus, errorFromJsonBytes } =
    await import('@connectrpc/connect/protocol-connect');
  const fallback = new ConnectError(`HTTP ${status}`, codeFromHttpStatus(status));
  try {
    return errorFromJsonBytes(body, undefined, fallback);
  } catch {
    return fallback;
  }
}
