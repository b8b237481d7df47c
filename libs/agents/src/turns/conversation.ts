import { CONVERSATIONS, type TurnInput } from '@penstock/api';
import type { Platform } from '@penstock/sdk/host';
import type { ModelMessage } from 'ai';

/** About 50,000 tokens. */
const MOST_CHARACTERS = 200_000;
const CHAT_REST_MS = 30 * 86_400_000;

/** What a named agent keeps. Stored values hold this shape. */
export interface Conversation {
  role?: string | undefined;
  modelRef?: string | undefined;
  /** The messages of each, oldest first. */
  turns: ModelMessage[][];
}

function placeOf({ agent, caller }: TurnInput): [scope: string, key: string] | undefined {
  if (!agent?.name) return undefined;
  return agent.ephemeral
    ? [CONVERSATIONS.ofRun, `${caller.runId}/${agent.name}`]
    : [CONVERSATIONS.kept, agent.name];
}

export async function readConversation(
  platform: Platform,
  input: TurnInput,
): Promise<Conversation> {
  const place = placeOf(input);
  // At once, so that it is forgotten even if this turn fails.
  if (place && input.agent?.recreate) await platform.setValue(...place, '');
  const stored = place && (await platform.getValue(...place));
  const kept: Conversation = stored ? JSON.parse(stored) : { turns: [] };
  // What release 0.1.0 stored has its reasoning still.
  return { ...kept, turns: withoutReasoning(kept.turns) };
}

export async function keepConversation(platform: Platform, input: TurnInput, whole: Conversation) {
  const place = placeOf(input);
  if (!place) return;
  const turns = latest(withoutReasoning(whole.turns));
  if (input.isChat) {
    await platform.setValue(...place, JSON.stringify({ turns }), platform.now() + CHAT_REST_MS);
  } else {
    await platform.setValue(...place, JSON.stringify({ ...whole, turns }));
  }
}

/**
 * Providers sign a model's reasoning together with all that came before it, and refuse it once a role,
 * a tool or the history has changed. Their ids for the other parts refer to that reasoning. Only
 * unsigned reasoning beside a tool call is kept, since DeepSeek refuses the call without it.
 */
export function withoutReasoning(turns: ModelMessage[][]): ModelMessage[][] {
  const strip = (message: ModelMessage): ModelMessage => {
    if (message.role !== 'assistant' || typeof message.content === 'string') return message;
    const callsTools = message.content.some(({ type }) => type === 'tool-call');
    const content = message.content
      .filter((part) => part.type !== 'reasoning' || (callsTools && !part.providerOptions))
      .map((part) => ({ ...part, providerOptions: undefined }));
    return { role: 'assistant', content };
  };
  return turns.map((turn) => turn.map(strip));
}

/** Turns go whole, since providers refuse a tool's result without its call. */
export function latest(turns: ModelMessage[][]): ModelMessage[][] {
  const kept: ModelMessage[][] = [];
  let room = MOST_CHARACTERS;
  for (const turn of turns.toReversed()) {
    const ends = [...turn.slice(0, 1), ...turn.slice(-1)];
    const fitting = [turn, ends].find((each) => JSON.stringify(each).length <= room);
    if (!fitting) break;
    room -= JSON.stringify(fitting).length;
    kept.unshift(fitting);
  }
  return kept;
}
