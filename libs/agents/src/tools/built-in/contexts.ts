import { z } from 'zod';
import { builtIn } from './built-in';

const id = z.union([z.string().min(1), z.int().transform(String)]).optional();

const input = z.object({
  context: z.string().min(1).describe("A context's name."),
  entity: id.describe("What a keyed one is about, such as a ticket's id."),
  chat: id.describe('Leave it out for this chat and thread.'),
  thread: id,
  bot: id,
});

function binding(verb: 'bind' | 'unbind', description: string) {
  return builtIn({
    name: `context_${verb}`,
    description,
    permission: 'notify:send',
    effect: 'changes',
    input,
    choosesDestination: ({ chat }) => chat !== undefined,
    async run(options, reach) {
      await reach.bindContext(JSON.stringify(options), verb === 'unbind');
      return { bound: verb === 'bind' };
    },
  });
}

export const CONTEXT_TOOLS = [
  binding(
    'bind',
    "Pins a context to a chat or a thread, whose messages then go to the chat's agent with it.",
  ),
  binding('unbind', 'Unpins a context from a chat or a thread.'),
];
