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

const connectJson: Protocol = {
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

/** A flag byte that says whether it is compressed, and its length. */
const FRAME_HEADER_BYTES = 5;

const GRPC_HEADERS = { 'content-type': 'application/grpc+proto' };

const grpcBinary: Protocol = {
  timeoutOf: ({ headers }) =>
    grpc.parseTimeout(headers['grpc-timeout']?.toString() ?? null, Infinity),
  decode(desc, body) {
    const message = body.subarray(FRAME_HEADER_BYTES);
    const isOneFrame =
      body.length >= FRAME_HEADER_BYTES && body[0] === 0 && body.readUInt32BE(1) === message.length;
    if (!isOneFrame) throw new Error('it is not one uncompressed gRPC message');
    return decode(desc, message);
  },
  answer(response, desc, message) {
    const bytes = encode(desc, message);
    const frame = Buffer.concat([Buffer.alloc(FRAME_HEADER_BYTES), bytes]);
    frame.writeUInt32BE(bytes.length, 1);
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

function protocolOf({ method, headers }: NodeRequest, response: NodeResponse) {
  const encoding = headers['content-encoding'] ?? headers['grpc-encoding'] ?? 'identity';
  if (method !== 'POST' || encoding !== 'identity') return undefined;
  const protocol = PROTOCOLS.get(headers['content-type']);
  return protocol !== grpcBinary || response instanceof Http2ServerResponse ? protocol : undefined;
}

export interface UnaryTarget {
  method: RpcMethod;
  edge: Edge;
  maxBytes: number;
  tooLarge: () => ApiError;
}

/**
 * Serves a plain unary call, in Connect or gRPC. Connect's own adapter costs about as much as the
 * rest of a gate, and reads a body before its sender is known. Gives `undefined` for what is left
 * to it: gRPC-Web, GET, compression, and malformed timeouts.
 */
export function serveUnary(target: UnaryTarget, request: NodeRequest, response: NodeResponse) {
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
        protocol.answer(response, output, await method.handle(read(protocol, input, body), call));
      },
    )
    .catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      discardBody(request, error);
      sendReply(response, protocol.errorReply(error));
    });
}

function read(protocol: Protocol, desc: DescMessage, body: Buffer): Message {
  try {
    return protocol.decode(desc, body);
  } catch (error) {
    const cause = error instanceof Error ? error.message.slice(0, 300) : '';
    throw invalidField('', `The request cannot be read as a ${desc.name}: ${cause}`);
  }
}
