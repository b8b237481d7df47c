import type { AgentCaller, TurnInput } from '@penstock/api';
import type { SurfaceDocument } from '@penstock/graph';
import { failure } from '@penstock/sdk/delegation';
import { safeParseAsync } from '@penstock/sdk/long-integers';
import { issuesOf } from '@penstock/sdk/values';
import type { ToolContext } from 'penstock/sdk';
import { z } from 'zod';
import type { AgentPlatform } from '../hosting';
import type { Library } from '../library';
import type { ToolOffer } from '../models/call';
import { ModelLimiter } from '../models/limiter';
import type { Schema } from '../output/sendable';

export interface ToolCall {
  name: string;
  args: unknown;
  caller: AgentCaller;
  role: string | undefined;
  surface: SurfaceDocument | undefined;
  capabilities?: string[] | undefined;
  /** The contexts that the calling turn was given. */
  contexts?: Pick<TurnInput, 'reach' | 'entity'>;
  /** A model has chosen the arguments. */
  isAgent: boolean;
}

export interface Use {
  context: ToolContext;
  platform: AgentPlatform;
  /** That of the role which speaks. */
  surface: SurfaceDocument | undefined;
  library: Library;
  limiter: ModelLimiter;
}

/** A call whose arguments fit. */
export interface ReadyCall {
  /** Unless the grant says otherwise, a person approves it. */
  isRisky: boolean;
  run(use: Use): Promise<unknown>;
}

/** A tool of any origin, as the gateway sees it. */
export interface Tool extends ToolOffer {
  /** Set for a built-in one: what a key needs for it. */
  permission?: string;
  /** Throws a failure if the arguments do not fit. */
  prepare(args: object, isAgent: boolean): Promise<ReadyCall>;
}

/** Both providers take these. */
export const TOOL_NAME = /^[\w-]{1,64}$/;

export function inputSchemaOf(input: z.ZodObject): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  return schema;
}

export async function parsedArguments<Input extends z.ZodObject>(input: Input, args: object) {
  const result = await safeParseAsync(input, args);
  if (result.success) return result.data;
  throw failure('invalid_input', `The arguments are wrong. ${issuesOf(result.error)}`);
}

interface OwnTool<Input extends z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  isRisky?: boolean;
  run(input: z.output<Input>, use: Use): Promise<unknown>;
}

/** Makes a tool whose arguments a Zod schema checks. */
export function toolOf<Input extends z.ZodObject>(tool: OwnTool<Input>): Tool {
  const { name, description, input, isRisky = false } = tool;
  return {
    name,
    description,
    inputSchema: inputSchemaOf(input),
    async prepare(args) {
      const parsed = await parsedArguments(input, args);
      return { isRisky, run: (use) => tool.run(parsed, use) };
    },
  };
}
