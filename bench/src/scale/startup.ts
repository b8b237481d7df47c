import { Stack } from '@penstock/test-harness';
import { median, type Study } from '../cases';

/** From the command until it says that it is ready, on a new folder and on one that it has used. */
export const startupStudy: Study = async ({ rounds }) => {
  const times: [first: number, again: number][] = [];
  for (let round = 0; round < rounds; round++) {
    const stack = new Stack({ examples: true });
    const timed = async () => {
      const since = performance.now();
      await stack.start();
      const ms = performance.now() - since;
      await stack.stop();
      return ms;
    };
    times.push([await timed(), await timed()]);
    await stack.close();
  }
  return ['On a new folder', 'On a used folder'].map((name, index) => ({
    'penstock dev': name,
    'ready after ms': Math.round(median(times.map((each) => each[index] ?? 0))),
  }));
};
