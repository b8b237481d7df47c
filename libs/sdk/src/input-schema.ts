import * as restate from '@restatedev/restate-sdk';
import type { z } from 'zod';
import { safeParseAsync } from './long-integers';
import { issuesOf } from './values';

export interface InputOptions {
  /** Says what the handler does, above its form. */
  describe?: string;
}

/** @internal */
export const INPUT_SCHEMA = Symbol.for('penstock.inputSchema');

/** @internal */
export class InvalidInput extends restate.TerminalError {}

/** Makes a handler that takes what fits `schema`, and gets it as the schema parses it. */
type Validating<Base> = <Schema extends z.ZodType, Output, Ctx extends Base = Base>(
  schema: Schema,
  handler: (ctx: Ctx, input: z.output<Schema>) => Promise<Output>,
  options?: InputOptions,
) => (ctx: Ctx, input: z.input<Schema>) => Promise<Output>;

function validating<Base>(make: (options: object, handler: never) => unknown): Validating<Base> {
  return (schema, handler, { describe } = {}) => {
    const checking = async (ctx: Parameters<typeof handler>[0], input: unknown) => {
      const result = await safeParseAsync(schema, input);
      if (result.success) return handler(ctx, result.data);
      throw new InvalidInput(`The input is wrong. ${issuesOf(result.error)}`, { errorCode: 400 });
    };
    const made = Reflect.apply(make, undefined, [{ description: describe }, checking]);
    return Object.defineProperty(made, INPUT_SCHEMA, { value: schema });
  };
}

/**
 * Gives a handler a Zod schema for its input, from which the console builds its form. Input that
 * does not fit is refused before a run starts. While no worker is up, what JSON Schema cannot say,
 * such as a refinement, is checked as the run begins, and fails it as `invalid_input`.
 */
export const withInputSchema: {
  /** For a service's handler. */
  service: Validating<restate.Context>;
  /** For an object's handler, of which one runs at a time for each key. */
  exclusive: Validating<restate.ObjectContext>;
  /** For an object's handler that only reads its state. */
  shared: Validating<restate.ObjectSharedContext>;
  /** For a workflow's `run`. */
  workflow: Validating<restate.WorkflowContext>;
  /** For a workflow's signal or query. */
  workflowShared: Validating<restate.WorkflowSharedContext>;
} = {
  service: validating(restate.handlers.handler),
  exclusive: validating(restate.handlers.object.exclusive),
  shared: validating(restate.handlers.object.shared),
  workflow: validating(restate.handlers.workflow.workflow),
  workflowShared: validating(restate.handlers.workflow.shared),
};
