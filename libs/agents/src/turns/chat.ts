import { AGENT_PIPELINE, contextsFor, type ChatInput, type TurnInput } from '@penstock/api';
import { categoryOf, isFailure } from '@penstock/sdk/delegation';
import type { Context } from '@restatedev/restate-sdk';
import { notify } from 'penstock/sdk';
import { knownContexts } from '../contexts/texts';
import type { AgentSteps } from '../hosting';
import { required } from '../library';
import { BUILT_INS } from '../tools/built-in/catalog';
import { Turn, type TurnDependencies } from './turn';

const LONGEST_ANSWER = 40_000;

/** Takes a turn on what someone has said in a chat, and answers there. */
export async function answerInChat(
  deps: TurnDependencies,
  ctx: Context,
  steps: AgentSteps,
  said: ChatInput,
) {
  const turn = await steps.take({ name: 'journal-chat' }, () => turnFor(deps, said));
  // A reply to the answer is about the same things.
  const say = (text: string) =>
    notify(ctx, { text, parseMode: 'plain', to: 'invocation', about: turn.reach });

  let output;
  try {
    output = await new Turn(deps, ctx, steps, turn).take();
  } catch (error) {
    if (!isFailure(error)) throw error;
    await say(
      `I could not answer (${categoryOf(error) ?? 'agent_failed'}). The run is ${ctx.runRef.runId}.`,
    );
    throw error;
  }
  if (output.result.trim()) await say(output.result.slice(0, LONGEST_ANSWER));
  return output;
}

async function turnFor(
  { library, toolbox }: TurnDependencies,
  said: ChatInput,
): Promise<TurnInput> {
  const { text, quoted, speaker, conversation: name, caller } = said;
  const { agent, reach: general } = required(library.scenarios, 'scenario', AGENT_PIPELINE);
  const { role, modelRef, skills } = agent ?? {};

  // A message or a binding may have outlived the file of one of its contexts.
  const known = knownContexts(library);
  const others = general?.filter(
    ({ context }) => !said.reach.some((each) => each.context === context),
  );
  const reach = [...(others ?? []), ...said.reach].filter(
    (each) => 'contexts' in contextsFor({ reach: [each] }, [], known),
  );
  // It does for nobody what they could not do themselves.
  const isHeld = (tool: string) =>
    BUILT_INS.every(
      (each) =>
        each.name !== tool || isOfChat(each.name) || speaker.permissions.includes(each.permission),
    );
  const offered = await toolbox.offers(AGENT_PIPELINE, undefined);
  const lead = quoted ? `This replies to your message:\n${quoted}\n\n` : '';
  return {
    agent: { name, role, modelRef },
    prompt: `${lead}${speaker.name} says:\n${text}`,
    skills,
    reach,
    auth: { capabilities: offered.map((tool) => tool.name).filter(isHeld) },
    isChat: true,
    caller,
  };
}

/** These need no permission in a run, and a person's approval to reach past its chat. */
function isOfChat(tool: string): boolean {
  return /^(?:notification|file|context|widget)_/.test(tool);
}
