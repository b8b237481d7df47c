import { setTimeout as sleep } from 'node:timers/promises';
import { WatchService } from '@penstock/api';
import { request } from 'undici';
import type { StudyDependencies } from '../cases';
import { GRAPH, ORDER, overRest } from '../targets';
import { gateTenant, urlOf } from './bystander';

const [WATCHES, CALLS] = [50, 4000];

/** A flag byte and a length. With zeros, it is also the whole of an empty request. */
const FRAME_HEADER_BYTES = 5;
/** A message with only a cursor is far shorter. */
const SHORTEST_EVENT_BYTES = 1000;

/** How soon many watches have every event, and how far another organization's history lags meanwhile. */
export async function watchersRow({ stack, send }: StudyDependencies) {
  const [heavy, other] = [await gateTenant(stack), await gateTenant(stack)];
  const url = `${urlOf(stack, 'observability')}/${WatchService.typeName}/WatchEvents`;
  const headers = {
    authorization: heavy.authorization,
    'content-type': 'application/connect+proto',
  };
  const opening = Array.from({ length: WATCHES }, () =>
    request(url, { method: 'POST', headers, body: Buffer.alloc(FRAME_HEADER_BYTES) }),
  );
  const reading = (await Promise.all(opening)).map(({ body }) => readEvents(body, CALLS));

  const over = new AbortController();
  const lagsMs: number[] = [];
  const probe = async () => {
    while (!over.signal.aborted) {
      const { body } = await other.tenant.gate(GRAPH.trigger, JSON.parse(ORDER));
      const since = performance.now();
      await other.tenant.recorded(typeof body.id === 'string' ? body.id : '');
      lagsMs.push(performance.now() - since);
      await sleep(100);
    }
  };
  const probing = probe();
  const since = performance.now();
  await send(overRest(urlOf(stack, 'gate'), heavy.authorization), 64, CALLS);
  await Promise.all(reading);
  const seconds = (performance.now() - since) / 1000;
  over.abort();
  await probing;
  return {
    "A's result": `all watches had all events after ${seconds.toFixed(1)} s`,
    "B's longest history lag ms": Math.round(Math.max(...lagsMs)),
  };
}

/** Counts the messages of a Connect stream without decoding them, since it shares the cores. */
async function readEvents(body: AsyncIterable<Buffer>, count: number): Promise<void> {
  let [rest, events]: [Buffer, number] = [Buffer.alloc(0), 0];
  for await (const chunk of body) {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= FRAME_HEADER_BYTES) {
      const length = FRAME_HEADER_BYTES + rest.readUInt32BE(1);
      if (rest.length < length) break;
      if (length >= SHORTEST_EVENT_BYTES && ++events === count) return;
      rest = rest.subarray(length);
    }
  }
  throw new Error(`A watch ended after ${events} events`);
}
