import { MEASURE_PIPELINE } from '@penstock/api';
import * as restate from '@restatedev/restate-sdk';
import { recordMeasure, type MeasuredRun } from 'penstock/sdk';
import { z } from 'zod';

export type MeasureFunction = (run: MeasuredRun) => unknown;

const numbersRule = z.record(z.string(), z.number().nullish()).nullish();

/** The service whose every run calls one scenario's `measure`, and records what that returns. */
export function measurePipeline(functions: ReadonlyMap<string, MeasureFunction>) {
  async function run(
    ctx: restate.Context,
    { scenario, ...measured }: MeasuredRun & { scenario: string },
  ) {
    const numbers = await ctx.run('measure', async () => {
      const measure = functions.get(scenario);
      // Its file may have a fault for now, so this is tried again.
      if (!measure) throw new Error(`"${scenario}" is not served, or exports no measure`);
      const { data, error } = numbersRule.safeParse(await measure(measured));
      if (error) {
        throw new restate.TerminalError(
          `The measure of "${scenario}" must return numbers by name, such as { paid: 120 }`,
        );
      }
      return data ?? {};
    });
    const { runId } = measured;
    for (const [name, value] of Object.entries(numbers)) {
      if (typeof value === 'number') {
        await recordMeasure(ctx, { name, value, runId, id: `${runId}/${name}` });
      }
    }
    return numbers;
  }
  return restate.service({ name: MEASURE_PIPELINE, handlers: { run } });
}
