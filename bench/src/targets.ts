import { readFileSync } from 'node:fs';
import { create, toBinary, toJsonString } from '@bufbuild/protobuf';
import { GateService, RunGateRequestSchema } from '@penstock/api';
import type { Target } from './h2load';

type Definition = { nodes: { id: string }[]; edges: object[] };

/** A 1 KB order, and a graph that takes it through 10 nodes. */
export const ORDER = readFileSync('bench/workload/order.json', 'utf8').trim();
export const GRAPH: { key: string; trigger: string; definition: Definition } = JSON.parse(
  readFileSync('bench/workload/gate.json', 'utf8'),
);

/** The order with as many lines as make it this large. */
export function orderOf(kilobytes: number): string {
  const { order } = JSON.parse(ORDER);
  const lines = Math.floor((1000 * kilobytes) / (JSON.stringify(order.items[0]).length + 1));
  return JSON.stringify({ order: { ...order, lines: Array(lines).fill(order.items[0]) } });
}

const RUN_GATE = `/${GateService.typeName}/RunGate`;
const request = create(RunGateRequestSchema, { trigger: GRAPH.trigger, inputJson: ORDER });

export function overRest(url: string, authorization: string, input = ORDER): Target {
  return {
    url: `${url}/api/triggers/${GRAPH.trigger}`,
    headers: { authorization, 'content-type': 'application/json' },
    body: `{"input":${input}}`,
  };
}

export function overConnect(url: string, authorization: string): Target {
  return {
    url: url + RUN_GATE,
    headers: { authorization, 'content-type': 'application/json' },
    body: toJsonString(RunGateRequestSchema, request),
  };
}

export function overGrpc(url: string, authorization: string): Target {
  const message = toBinary(RunGateRequestSchema, request);
  const frameHeader = Buffer.alloc(5);
  frameHeader.writeUInt32BE(message.length, 1);
  return {
    url: url + RUN_GATE,
    headers: { authorization, 'content-type': 'application/grpc', te: 'trailers' },
    body: Buffer.concat([frameHeader, message]),
    http2: true,
  };
}
