import { once } from 'node:events';
import { Http2ServerResponse } from 'node:http2';
import type { Writable } from 'node:stream';
import type { DescMessage, Message, MessageInitShape } from '@bufbuild/protobuf';
import * as connect from '@connectrpc/connect/protocol-connect';
import * as grpc from '@connectrpc/connect/protocol-grpc';
import { ApiError } from '@penstock/api';
import type { Call } from '../auth/call';
import { decode } from '../encoding/decode';
import { encode } from '../encoding/encode';
import { encodeJson } from '../encoding/encode-json';
import { END_OF_STREAM, envelope, onlyMessageIn } from './envelopes';
import { discardBody, incomingOf, readBody } from './incoming';
import { isGone, type NodeRequest, type NodeResponse } from './listener';
import { retryHeaders, sendReply } from './replies';
import { forTrailers, type StreamMethod } from './rpc';
import {
  connectJson,
  GRPC_HEADERS,
  grpcBinary,
  isPlainPost,
  readMessage,
  type Target,
} from './unary';

interface StreamProtocol extends Pick<typeof grpcBinary, 'timeoutOf'> {
  contentType: string;
  decode(desc: DescMessage, body: Buffer): Message;
  encode(desc: DescMessage, message: MessageInitShape<DescMessage>): Uint8Array;
  end(response: NodeResponse, contentType: string, error: ApiError | undefined): void;
}

/** A stream waits for its reader once this much is unsent. */
const BUFFERED_BYTES = 128 * 1024;

const endOfStream = connect.createEndStreamSerialization(undefined);

const connectStream: Pick<StreamProtocol, 'timeoutOf' | 'end'> = {
  timeoutOf: (request) => connectJson.timeoutOf(request),
  end(response, contentType, error) {
    if (!response.headersSent) {
      response.writeHead(200, { 'content-type': contentType, ...(error && retryHeaders(error)) });
    }
    const end = { metadata: new Headers(), error: error?.toConnectError() };
    response.end(envelope(endOfStream.serialize(end), END_OF_STREAM));
  },
};

const grpcStream: StreamProtocol = {
  ...grpcBinary,
  contentType: GRPC_HEADERS['content-type'],
  encode,
  end(response, _, error) {
    if (error && !response.headersSent) return sendReply(response, grpcBinary.errorReply(error));
    if (!response.headersSent) response.writeHead(200, GRPC_HEADERS);
    const status = grpc.setTrailerStatus(new Headers(), error && forTrailers(error));
    response.addTrailers(Object.fromEntries(status));
    response.end();
  },
};

const PROTOCOLS = new Map<string | undefined, StreamProtocol>([
  ['application/grpc', grpcStream],
  ['application/grpc+proto', grpcStream],
  [
    'application/connect+proto',
    {
      ...connectStream,
      contentType: 'application/connect+proto',
      decode: (desc, body) => decode(desc, onlyMessageIn(body)),
      encode,
    },
  ],
  [
    'application/connect+json',
    {
      ...connectStream,
      contentType: 'application/connect+json',
      decode: (desc, body) => connectJson.decode(desc, onlyMessageIn(body)),
      encode: (desc, message) => Buffer.from(encodeJson(desc, message)),
    },
  ],
]);

/**
 * Serves a plain server stream, in Connect or gRPC. Connect's own adapter encodes each message by
 * reflection and waits for each write, which many watches of a busy gate cannot afford. Gives
 * `undefined` for what is left to it.
 */
export function serveStream(
  target: Target<StreamMethod>,
  request: NodeRequest,
  response: NodeResponse,
) {
  const protocol = isPlainPost(request)
    ? PROTOCOLS.get(request.headers['content-type'])
    : undefined;
  const timeout = protocol?.timeoutOf(request);
  const fits = protocol !== grpcStream || response instanceof Http2ServerResponse;
  if (!protocol || !fits || timeout?.error) return undefined;

  const { method, edge, maxBytes, tooLarge } = target;
  const { endpoint, desc } = method;
  const send = async (message: Message, call: Call) => {
    const body: Writable = response;
    try {
      for await (const each of method.handle(message, call)) {
        call.signal().throwIfAborted();
        if (isGone(response)) return;
        if (!response.headersSent) {
          response.writeHead(200, { 'content-type': protocol.contentType });
        }
        body.write(envelope(protocol.encode(desc.output, each)));
        if (body.writableLength > BUFFERED_BYTES) {
          await once(body, 'drain', { signal: call.signal() });
        }
      }
    } catch (error) {
      throw edge.translate(error, endpoint, call, call.trace);
    }
  };

  // The call's span covers its admission. None is held open for as long as a stream lasts.
  const incoming = incomingOf(request, response, timeout?.timeoutMs);
  return edge
    .serve(endpoint, incoming, async (call, ticket) => {
      const body = await readBody(request, { maxBytes, tooLarge, ticket });
      return { message: readMessage(protocol, desc.input, body), call };
    })
    .then(({ message, call }) => send(message, call))
    .then(
      () => undefined,
      (error: unknown) => {
        if (!(error instanceof ApiError)) throw error;
        discardBody(request, error);
        return error;
      },
    )
    .then((error) => {
      if (!isGone(response)) protocol.end(response, protocol.contentType, error);
    });
}
