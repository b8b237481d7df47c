import { issuesOf } from '@penstock/sdk/values';
import type { ToolDefinition } from 'penstock/sdk';
import { z } from 'zod';
import { TOOL_NAME, toolOf, type Tool } from './tool';

const definitionRule = z.strictObject({
  name: z.string().regex(TOOL_NAME, 'Use up to 64 letters, digits, "_" and "-"'),
  description: z.string().min(1),
  input: z.custom<z.ZodObject>(
    (input) => input instanceof z.ZodObject,
    'This must be a Zod object',
  ),
  risky: z.boolean().default(false),
  run: z.custom<ToolDefinition['run']>(
    (run) => typeof run === 'function',
    'This must be a function',
  ),
});

/** The tool that a `.tool.ts` file exports, or what is wrong with it. */
export function toolOfFile(exported: unknown, stem: string): Tool | string {
  if (typeof exported !== 'object' || exported === null) {
    return 'Its default export must be defineTool({ description, input, run }).';
  }
  const { data, error } = definitionRule.safeParse({ name: stem, ...exported });
  if (error) return `Its tool is wrong. ${issuesOf(error)}.`;

  const { name, description, input, risky: isRisky, run } = data;
  return toolOf({
    name,
    description,
    input,
    isRisky,
    run: async (parsed, { context }) => run.call(exported, parsed, context),
  });
}
