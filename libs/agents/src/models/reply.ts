import { failure } from '@penstock/sdk/delegation';
import type { Reply } from './call';

export function textOf({ content }: Reply): string {
  return content.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

export function toolCallsOf({ content }: Reply) {
  return content.filter((part) => part.type === 'tool-call');
}

/** The reply as the next request repeats it. Providers refuse a message with nothing in it. */
export function messageOf(reply: Reply) {
  const isEmpty = textOf(reply).trim() === '' && toolCallsOf(reply).length === 0;
  return { role: 'assistant', content: isEmpty ? '(no answer)' : reply.content } as const;
}

/** Half an answer must not pass for a whole one. */
export function requireWhole({ finishReason }: Reply, modelRef: string): void {
  if (finishReason === 'length') {
    throw failure(
      'agent_truncated',
      `The answer was cut off. Raise maxOutputTokens of "${modelRef}"`,
    );
  }
  if (finishReason === 'content-filter') {
    throw failure('agent_refusal', `The model "${modelRef}" has declined to answer`);
  }
}
