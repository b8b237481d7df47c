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
}

export interface Load {
  /** The mean size of a reply. */
  replyBytes: number;
  perSecond: number;
  p50Ms: number;
  p99Ms: number;
}

export type SendLoad = (target: Target, inFlight: number, requests: number) => Promise<Load>;

/** Gives a function that sends an exact number of requests, in a closed loop. */
export function loadGenerator(h2load: Installation, scratch: string): SendLoad {
  const bodyFile = join(scratch, 'body');
  const logFile = join(scratch, 'latencies');

  return async (target, inFlight, requests) => {
    writeFileSync(bodyFile, target.body);
    rmSync(logFile, { force: true });
    const args = [
      ...(target.http2 ? ['-c1', `-m${inFlight}`] : ['--h1', `-c${inFlight}`]),
      ...Object.entries(target.headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]),
      `-n${requests}`,
      `--data=${bodyFile}`,
      `--log-file=${logFile}`,
      target.url,
    ];
    const options = { env: h2load.env, timeout: 120_000 };
    const { stdout } = await promisify(execFile)(join(h2load.folder, 'h2load'), args, options);

    const figure = (pattern: RegExp) => Number(pattern.exec(stdout)?.[1]);
    const replyBytes = figure(/\((\d+)\) data/) / requests;
    if (figure(/(\d+) 2xx/) !== requests) {
      throw new Error(`Some requests failed:\n${stdout}`);
    }
    const latenciesMs = readFileSync(logFile, 'utf8')
      .trim()
      .split('\n')
      .map((line) => Number(line.split('\t')[2]) / 1000);
    return {
      replyBytes,
      perSecond: figure(/([\d.]+) req\/s/),
      p50Ms: percentile(latenciesMs, 0.5),
      p99Ms: percentile(latenciesMs, 0.99),
    };
  };
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((left, right) => left - right)[Math.floor(values.length * share)] ?? NaN;
}
