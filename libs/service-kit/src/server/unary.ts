import { Http2ServerResponse } from 'node:http2';
import {
  create,
  fromBinary,
  fromJsonString,
  toJsonString,
  type DescMessage,
  type Message,
} from '@bufbuild/protobuf';
import * as connect from '@connectrpc/connect/protocol-connect';
import * as grpc from '@connectrpc/connect/protocol-grpc';
import { ApiError, invalidField } from '@penstock/api';
import { encode } from '../encoding/encode';
import type { Edge } from './edge';
import { bodyText, incomingOf, readBody } from './incoming';
import { isGone, type NodeRequest, type NodeResponse } from './listener';
import { sendBody } from './rest';
import { forTrailers, type RpcMethod } from './rpc';

/** A misspelt "requirePipeline" must not pass unnoticed. */
export const JSON_OPTIONS = { ignoreUnknownFields: false };

interface Protocol {
  timeoutOf(request: NodeRequest): { timeoutMs?: number; error?: unknown };
  decode(desc: DescMessage, body: Buffer): Message;
  answer(response: NodeResponse, desc: DescMessage, message: Message): void;
  refuse(response: NodeResponse, error: ApiError): void;
}

const connectBase: Pick<Protocol, 'timeoutOf' | 'refuse'> = {
  timeoutOf: ({ headers }) =>
    connect.parseTimeout(headers['connect-timeout-ms']?.toString() ?? null, Infinity),
  refuse(response, error) {
    const json = connect.errorToJsonBytes(error.toConnectError(), undefined);
    sendBody(response, connect.codeToHttpStatus(error.code), 'application/json', json);
  },
};

const connectJson: Protocol = {
  ...connectBase,
  decode: (desc, body) => fromJsonString(desc, bodyText(body), JSON_OPTIONS),
  answer: (response, desc, message) =>
    sendBody(response, 200, 'application/json', toJsonString(desc, message)),
};

const connectBinary: Protocol = {
  ...connectBase,
  decode: (desc, body) => fromBinary(desc, body),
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
    return fromBinary(desc, message);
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
  refuse(response, error) {
    if (isGone(response) || !(response instanceof Http2ServerResponse)) return;
    const status = Object.fromEntries(grpc.setTrailerStatus(new Headers(), forTrailers(error)));
    response.stream.respond({ ...GRPC_HEADERS, ...status }, { endStream: true });
  },
};

function protocolOf(
  { method, headers }: NodeRequest,
  response: NodeResponse,
): Protocol | undefined {
  const encoding = headers['content-encoding'] ?? headers['grpc-encoding'] ?? 'identity';
  if (method !== 'POST' || encoding !== 'identity') return undefined;
  switch (headers['content-type']) {
    case 'application/json':
    case 'application/json; charset=utf-8':
      return connectJson;
    case 'application/proto':
      return connectBinary;
    case 'application/grpc':
    case 'application/grpc+proto':
      return response instanceof Http2ServerResponse ? grpcBinary : undefined;
    default:
      return undefined;
  }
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
    .serve(method.endpoint, incomingOf(request, response, timeout?.timeoutMs), async (call) => {
      const message = decode(protocol, input, await readBody(request, maxBytes, tooLarge));
      protocol.answer(response, output, create(output, await method.handle(message, call)));
    })
    .catch((error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      request.resume();
      protocol.refuse(response, error);
    });
}

function decode(protocol: Protocol, desc: DescMessage, body: Buffer): Message {
  try {
    return protocol.decode(desc, body);
  } catch (error) {
    const cause = error instanceof Error ? error.message.slice(0, 300) : '';
    throw invalidField('', `The request cannot be read as a ${desc.name}: ${cause}`);
  }
}
