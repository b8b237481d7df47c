import assert from 'node:assert/strict';
import { DurableRunService } from '@penstock/api';
import { Pool } from 'undici';
import { percentile } from './h2load';

export type Post = (path: string, body: string, key?: string) => Promise<string>;

/** Keeps so many callers at work. h2load cannot make a second call with the answer to its first. */
export async function closedLoop(
  { url, apiKey = '' }: { url: string; apiKey?: string },
  inFlight: number,
  count: number,
  work: (post: Post) => Promise<unknown>,
) {
  const pool = new Pool(url, { connections: inFlight });
  const post: Post = async (path, body, key = apiKey) => {
    const headers = {
      'content-type': 'application/json',
      ...(key && { authorization: `Bearer ${key}` }),
    };
    const answer = await pool.request({ method: 'POST', path, headers, body });
    const text = await answer.body.text();
    assert.equal(answer.statusCode, 200, text);
    return text;
  };

  const latenciesMs: number[] = [];
  const startedAt = performance.now();
  let left = count;
  const keepWorking = async () => {
    while (left-- > 0) {
      const since = performance.now();
      await work(post);
      latenciesMs.push(performance.now() - since);
    }
  };
  await Promise.all(Array.from({ length: inFlight }, keepWorking));
  const perSecond = (1000 * count) / (performance.now() - startedAt);
  await pool.close();
  return { perSecond, p50Ms: percentile(latenciesMs, 0.5), p99Ms: percentile(latenciesMs, 0.99) };
}

export async function callRuns(post: Post, method: string, request: object) {
  return JSON.parse(
    await post(`/${DurableRunService.typeName}/${method}`, JSON.stringify(request)),
  );
}

export async function startAndWait(post: Post, pipeline: string, inputJson: string): Promise<void> {
  const started = await callRuns(post, 'StartRun', { pipeline, inputJson });
  const { run } = await callRuns(post, 'WaitRun', { runId: started.run.id });
  assert.equal(run.status, 'RUN_STATUS_SUCCEEDED');
}

export async function startWaiting(post: Post, pipeline: string, inputJson: string): Promise<void> {
  const { run } = await callRuns(post, 'StartRun', { pipeline, inputJson, wait: '60s' });
  assert.equal(run.status, 'RUN_STATUS_SUCCEEDED');
}
