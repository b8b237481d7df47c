import { Http2ServerResponse } from 'node:http2';
import {
  fromJsonString,
  type DescMessage,
  type Message,
  type MessageInitShape,
} from '@bufbuild/protobuf';
import * as connect from '@connectrpc/connect/protocol-connect';
import * as grpc from '@connectrpc/connect/protocol-grpc';
import { ApiError, invalidField } from '@penstock/api';
import { decode } from '../encoding/decode';
import { encode } from '../encoding/encode';
import { encodeJson } from '../encoding/encode-json';
import type { Edge } from './edge';
import { envelope, onlyMessageIn } from './envelopes';
import { bodyText, discardBody, incomingOf, readBody } from './incoming';
import { isGone, type NodeRequest, type NodeResponse } from './listener';
import { bodyReply, retryHeaders, sendBody, sendReply, type FixedReply } from './replies';
import { forTrailers, type RpcMethod } from './rpc';

/** A misspelt "requirePipeline" must not pass unnoticed. */
export const JSON_OPTIONS = { ignoreUnknownFields: false };

interface Protocol {
  timeoutOf(request: NodeRequest): { timeoutMs?: number; error?: unknown };
  decode(desc: DescMessage, body: Buffer): Message;
  answer(response: NodeResponse, desc: DescMessage, message: MessageInitShape<DescMessage>): void;
  errorReply(error: ApiError): FixedReply;
}

const connectBase: Pick<Protocol, 'timeoutOf' | 'errorReply'> = {
  timeoutOf: ({ headers }) =>
    connect.parseTimeout(headers['connect-timeout-ms']?.toString() ?? null, Infinity),
  errorReply(error) {
    const json = connect.errorToJsonBytes(error.toConnectError(), undefined);
    const reply = bodyReply(connect.codeToHttpStatus(error.code), 'application/json', json);
    Object.assign(reply.headers, retryHeaders(error));
    return reply;
  },
};

export const connectJson: Protocol = {
  ...connectBase,
  decode: (desc, body) => fromJsonString(desc, bodyText(body), JSON_OPTIONS),
  answer: (response, desc, message) =>
    sendBody(response, 200, 'application/json', encodeJson(desc, message)),
};

const connectBinary: Protocol = {
  ...connectBase,
  decode,
  answer: (response, desc, message) =>
    sendBody(response, 200, 'application/proto', encode(desc, message)),
};

export const GRPC_HEADERS = { 'content-type': 'application/grpc+proto' };

export const grpcBinary: Protocol = {
  timeoutOf: ({ headers }) =>
    grpc.parseTimeout(headers['grpc-timeout']?.toString() ?? null, Infinity),
  decode: (desc, body) => decode(desc, onlyMessageIn(body)),
  answer(response, desc, message) {
    const frame = envelope(encode(desc, message));
    if (isGone(response)) return;
    response.addTrailers({ 'grpc-status': grpc.grpcStatusOk });
    response.writeHead(200, GRPC_HEADERS).end(frame);
  },
  // In the headers, since a client's retry policy gives up on a call that has had any before it.
  errorReply(error) {
    const status = Object.fromEntries(grpc.setTrailerStatus(new Headers(), forTrailers(error)));
    return { status: 200, headers: { ...GRPC_HEADERS, ...status, ...retryHeaders(error) } };
  },
};

const PROTOCOLS = new Map<string | undefined, Protocol>([
  ['application/json', connectJson],
  ['application/json; charset=utf-8', connectJson],
  ['application/proto', connectBinary],
  ['application/grpc', grpcBinary],
  ['application/grpc+proto', grpcBinary],
]);

/** An error's reply to a unary call, by the call's content type. */
export function rpcErrorReplies(error: ApiError): Map<string | undefined, FixedReply> {
  return new Map([...PROTOCOLS].map(([type, protocol]) => [type, protocol.errorReply(error)]));
}

export function isPlainPost({ method, headers }: NodeRequest): boolean {
  const encoding =
    headers['content-encoding'] ?? headers['connect-content-encoding'] ?? headers['grpc-encoding'];
  return method === 'POST' && (encoding === undefined || encoding === 'identity');
}

function protocolOf(request: NodeRequest, response: NodeResponse) {
  if (!isPlainPost(request)) return undefined;
  const protocol = PROTOCOLS.get(request.headers['content-type']);
  return protocol !== grpcBinary || response instanceof Http2ServerResponse ? protocol : undefined;
}

export interface Target<Method> {
  method: Method;
  edge: Edge;
  maxBytes: number;
  tooLarge: () => ApiError;
}

/**
 * Serves a plain unary call, in Connect or gRPC. Connect's own adapter costs about as much as the
 * rest of a gate, and reads a body before its sender is known. Gives `undefined` for what is left
 * to it: gRPC-Web, GET, compression, and malformed timeouts.
 */
export function serveUnary(
  target: Target<RpcMethod>,
  request: NodeRequest,
  response: NodeResponse,
) {
  const protocol = protocolOf(request, response);
  const timeout = protocol?.timeoutOf(request);
  if (!protocol || timeout?.error) return undefined;

  const { method, edge, maxBytes, tooLarge } = target;
  const { input, output } = method.desc;
  return edge
    .serve(
      method.endpoint,
      incomingOf(request, response, timeout?.timeoutMs),
      async (call, ticket) => {
        const body = await readBody(request, { maxBytes, tooLarge, ticket });
        protocol.answer(
          response,
          output,
          await method.handle(readMessage(protocol, input, body), call),
        );
      },
    )
    .catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      discardBody(request, error);
      sendReply(response, protocol.errorReply(error));
    });
}

export function readMessage(
  protocol: Pick<Protocol, 'decode'>,
  desc: DescMessage,
  body: Buffer,
): Message {
  try {
    return protocol.decode(desc, body);
  } catch (error) {
    const cause = error instanceof Error ? error.message.slice(0, 300) : '';
    throw invalidField('', `The request cannot be read as a ${desc.name}: ${cause}`);
  }
}
