import type { DescService } from '@bufbuild/protobuf';
import type { Client } from '@connectrpc/connect';
import type { Permission } from '@penstock/api';
import type { MessageOptions } from '@penstock/graph';
import type { Platform } from '@penstock/sdk/host';
import type { z } from 'zod';
import type { Drafted, PlanOrder } from '../../planning/draft';

/** How a built-in tool reaches Penstock: from a run, or for a client of `penstock mcp`. */
export interface Reach extends Pick<
  Platform,
  'askPeople' | 'pushToWidget' | 'takeSubmits' | 'bindContext'
> {
  client: <Service extends DescService>(service: Service) => Client<Service>;
  /** Gives the delivery's id. */
  send(message: MessageOptions): Promise<string>;
  draftPlan: (order: PlanOrder) => Promise<Drafted>;
  /** The same if the call is made again. */
  idempotencyKey: string;
}

export interface BuiltIn<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  permission: Permission;
  input: Input;
  effect: 'reads' | 'changes' | 'destroys';
  /** Whether these arguments send something to a place of the caller's choosing. */
  choosesDestination?(input: z.output<Input>): boolean;
  /** Whether these arguments may repeat something that has been done. */
  mayRepeatEffects?(input: z.output<Input>): boolean;
  run(input: z.output<Input>, reach: Reach): Promise<object>;
}

/** An unknown argument is refused: without it, a message would go elsewhere or a run lack its input. */
export function builtIn<Input extends z.ZodObject>(tool: BuiltIn<Input>): BuiltIn {
  return { ...tool, input: tool.input.strict() };
}
