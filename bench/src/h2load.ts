import { execFile } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Installation, Program } from '@penstock/local-stack';

/** Written in C, so it takes little of the processor from what it measures. */
export const H2LOAD: Program = {
  name: 'h2load',
  executable: 'h2load',
  aptPackage: 'nghttp2-client',
  brewFormula: 'nghttp2',
  folders: ['usr/bin', 'opt/homebrew/bin', 'usr/local/bin'],
  oldest: [1, 40],
};

export interface Target {
  url: string;
  headers: Record<string, string>;
  body: Uint8Array | string;
  /** One HTTP/2 connection. Otherwise, an HTTP/1.1 connection for each request in flight. */
  http2?: boolean;
  /** What every answer's status must be, if not 2xx. */
  status?: number;
}

export interface Load {
  /** The mean size of a reply. */
  replyBytes: number;
  perSecond: number;
  p50Ms: number;
  p99Ms: number;
}

export type SendLoad = (target: Target, inFlight: number, requests: number) => Promise<Load>;

/** Load that is offered for a time, whatever comes of it. */
export interface Offer {
  connections: number;
  seconds: number;
  /** Over HTTP/2, whatever the answers. Without it, each connection sends one request after another. */
  perSecond?: number;
}

/** How many answers had each status. */
export type OfferLoad = (target: Target, offer: Offer) => Promise<Map<number, number>>;

/** `send` sends an exact number of requests in a closed loop, and fails unless all get one status. */
export function loadGenerator(h2load: Installation, scratch: string) {
  const bodyFile = join(scratch, 'body');
  const logFile = join(scratch, 'latencies');

  async function run(target: Target, shape: string[]) {
    writeFileSync(bodyFile, target.body);
    rmSync(logFile, { force: true });
    const args = [
      ...shape,
      ...Object.entries(target.headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]),
      `--data=${bodyFile}`,
      `--log-file=${logFile}`,
      target.url,
    ];
    const options = { env: h2load.env, timeout: 120_000 };
    const { stdout } = await promisify(execFile)(join(h2load.folder, 'h2load'), args, options);
    const lines = readFileSync(logFile, 'utf8').trim().split('\n');
    const answers = lines.map((line) => {
      const [, status = 0, micros = 0] = line.split('\t').map(Number);
      return { status, ms: micros / 1000 };
    });
    return { stdout, answers };
  }

  const send: SendLoad = async (target, inFlight, requests) => {
    const shape = target.http2 ? ['-c1', `-m${inFlight}`] : ['--h1', `-c${inFlight}`];
    const { stdout, answers } = await run(target, [...shape, `-n${requests}`]);
    const figure = (pattern: RegExp) => Number(pattern.exec(stdout)?.[1]);
    const isRight = (status: number) =>
      target.status ? status === target.status : status >= 200 && status < 300;
    if (answers.filter(({ status }) => isRight(status)).length !== requests) {
      throw new Error(`Some requests failed:\n${stdout}`);
    }
    const latenciesMs = answers.map(({ ms }) => ms);
    return {
      replyBytes: figure(/\((\d+)\) data/) / requests,
      perSecond: figure(/([\d.]+) req\/s/),
      p50Ms: percentile(latenciesMs, 0.5),
      p99Ms: percentile(latenciesMs, 0.99),
    };
  };

  const offer: OfferLoad = async (target, { connections, seconds, perSecond }) => {
    const inTurn = target.http2 ? ['-m1'] : ['--h1'];
    const pace = perSecond ? ['-m1000', `--rps=${perSecond / connections}`] : inTurn;
    const { answers } = await run(target, [...pace, `-c${connections}`, `--duration=${seconds}`]);
    const counts = new Map<number, number>();
    for (const { status } of answers) counts.set(status, (counts.get(status) ?? 0) + 1);
    return counts;
  };

  return { send, offer };
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((left, right) => left - right)[Math.floor(values.length * share)] ?? NaN;
}
