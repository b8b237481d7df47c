import { turnChildSpec } from '@penstock/sdk/agents';
import { asStep } from '@penstock/sdk/delegation';
import type { Context } from '@restatedev/restate-sdk';
import type { ToolResult } from 'penstock/sdk';
import { z } from 'zod';
import { modelOf, required } from '../library';
import { toolOf, type ToolCall } from './tool';

const input = z.strictObject({
  prompt: z
    .string()
    .regex(/\S/, 'This cannot be empty')
    .describe('The whole task. The other agent sees nothing else.'),
  role: z.string().min(1).max(100).optional().describe('The role that it is to have.'),
  modelRef: z.string().min(1).max(100).optional().describe("Leave it out for the role's model."),
  skills: z.array(z.string().min(1).max(100)).max(100).optional(),
});

/** A turn may outlast any step, so this only checks the call. The gateway then starts the turn. */
export const AGENT_RUN = toolOf({
  name: 'agent_run',
  description:
    'Hands a task to another agent, which has the same tools as you, and gives its answer.',
  input,
  async run({ role, modelRef, skills = [] }, { library }) {
    modelOf(library, modelRef ?? (role && required(library.roles, 'role', role).modelRef));
    for (const skill of skills) required(library.skills, 'skill', skill);
  },
});

/** Has another agent take a turn below this run, for the same caller and with the same tools and contexts. */
export async function handOff(
  ctx: Context,
  { args, caller, capabilities, contexts }: ToolCall,
): Promise<ToolResult> {
  const { role, modelRef, ...task } = input.parse(args);
  const options = {
    ...task,
    ...contexts,
    agent: { role, modelRef },
    auth: capabilities && { capabilities },
  };
  const { order, read } = turnChildSpec(ctx.runRef.runId, options);
  const { result, runId } = await asStep(ctx, AGENT_RUN.name, {
    order: () => ({ ...order(), callerJson: JSON.stringify(caller) }),
    read,
  });
  return { success: true, data: { result, runId } };
}
