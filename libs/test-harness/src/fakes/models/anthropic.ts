import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { refuseIf, signatureOf, THOUGHT, USAGE, type Spoken, type WireFormat } from './format';
import { faultInSchema, type Said } from './rules';

/** These think unasked, and bind each thought to all that came before it. */
const THINKERS = /^claude-\w+-5/;

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  id: z.string().optional(),
  tool_use_id: z.string().optional(),
  content: z.string().optional(),
  signature: z.string().optional(),
});

const request = z.object({
  model: z.string(),
  max_tokens: z.int(),
  stream: z.literal(true),
  system: z.array(block).default([]),
  messages: z.array(z.object({ role: z.enum(['user', 'assistant']), content: z.array(block) })),
  tools: z
    .array(
      z.object({ name: z.string(), input_schema: z.looseObject({ type: z.literal('object') }) }),
    )
    .default([]),
  output_config: z.object({ format: z.object({ schema: z.unknown() }).optional() }).optional(),
});

const textIn = (blocks: z.output<typeof block>[]) => blocks.map(({ text }) => text ?? '').join('');

export const ANTHROPIC: WireFormat = {
  path: /^\/v1\/messages$/,
  keyHeader: ['x-api-key', ''],

  read(body) {
    const { model, system, messages, tools, ...more } = request.parse(body);
    // Older models are held to a schema by a tool of this name.
    const outputTool = tools.find(({ name }) => name === 'json');
    const schema = more.output_config?.format?.schema ?? outputTool?.input_schema;
    refuseIf(faultInSchema(schema, false));

    const signatureAt = (index: number) => signatureOf(system, tools, messages.slice(0, index));
    for (const [index, { content }] of messages.entries()) {
      const isForeign = content.some(
        ({ signature }) => signature && signature !== signatureAt(index),
      );
      refuseIf(isForeign && 'The block is bound to a different conversation');
    }
    const answered = messages.at(-1)?.content.some(({ type }) => type === 'tool_result');
    const hasThought = messages.at(-2)?.content[0]?.type === 'thinking';
    refuseIf(THINKERS.test(model) && answered && !hasThought && 'A tool call lacks its thinking');

    return {
      model,
      system: textIn(system),
      messages: messages.flatMap(saidIn),
      tools: tools.flatMap((tool) => (tool === outputTool ? [] : tool.name)),
      schema,
      answer({ text, calls, stop }) {
        const signature = THINKERS.test(model) ? signatureAt(messages.length) : undefined;
        const spoken: Spoken =
          outputTool && text
            ? { calls: [['json', JSON.parse(text)]], stop }
            : { text, calls, stop };
        return { events: eventsOf(model, spoken, signature), closing: 2 };
      },
    };
  },
};

function saidIn({ role, content }: z.output<typeof request>['messages'][number]): Said[] {
  const results = content.flatMap(({ tool_use_id: id, content: text = '' }) =>
    id ? { role: 'tool' as const, text, callIds: [id] } : [],
  );
  const own = { role, text: textIn(content), callIds: content.flatMap(({ id }) => id ?? []) };
  return results.length > 0 && results.length === content.length ? results : [...results, own];
}

function eventsOf(
  model: string,
  { text, calls = [], stop }: Spoken,
  signature: string | undefined,
) {
  const blocks: [start: object, ...deltas: object[]][] = calls.map(([name, input]) => [
    { type: 'tool_use', id: `toolu_${randomUUID()}`, name, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(input) },
  ]);
  if (text) {
    blocks.unshift([
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ]);
  }
  if (signature) {
    blocks.unshift([
      { type: 'thinking', thinking: '' },
      { type: 'thinking_delta', thinking: THOUGHT },
      { type: 'signature_delta', signature },
    ]);
  }
  const ending = stop === 'length' ? 'max_tokens' : stop;
  return [
    {
      type: 'message_start',
      message: { id: 'msg_1', role: 'assistant', model, usage: { input_tokens: USAGE.input } },
    },
    ...blocks.flatMap(([start, ...deltas], index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    {
      type: 'message_delta',
      delta: { stop_reason: ending ?? (calls.length > 0 ? 'tool_use' : 'end_turn') },
      usage: { output_tokens: USAGE.output },
    },
    { type: 'message_stop' },
  ];
}
