import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { argumentsOf, refuseIf, USAGE, type Spoken, type WireFormat } from './format';
import { faultInSchema, type Said } from './rules';

const item = z.object({
  // A reference would name an item that was never stored, or has been deleted since.
  type: z
    .enum(['message', 'reasoning', 'function_call', 'function_call_output'])
    .default('message'),
  role: z.enum(['developer', 'system', 'user', 'assistant']).optional(),
  content: z.union([z.string(), z.array(z.object({ text: z.string() }))]).default(''),
  call_id: z.string().default(''),
  output: z.string().default(''),
  encrypted_content: z.string().nullish(),
});

const request = z.object({
  model: z.string(),
  stream: z.literal(true),
  max_tokens: z.undefined().optional(),
  input: z.array(item),
  tools: z
    .array(
      z.object({ name: z.string(), parameters: z.unknown(), strict: z.boolean().default(true) }),
    )
    .default([]),
  text: z
    .object({ format: z.object({ schema: z.unknown(), strict: z.boolean() }).optional() })
    .optional(),
});

type Item = z.output<typeof item>;

const textIn = ({ content }: Item) =>
  typeof content === 'string' ? content : content.map(({ text }) => text).join('');

/** OpenAI's own API. */
export const RESPONSES: WireFormat = {
  path: /^\/v1\/responses$/,
  keyHeader: ['authorization', 'Bearer '],

  read(body) {
    const { model, input, tools, text } = request.parse(body);
    const { schema, strict = false } = text?.format ?? {};
    refuseIf(faultInSchema(schema, strict));
    for (const tool of tools) refuseIf(tool.strict && faultInSchema(tool.parameters, true));
    const isLost = input.some((each) => each.type === 'reasoning' && !each.encrypted_content);
    refuseIf(isLost && 'Items are not persisted when `store` is set to false');
    return {
      model,
      system: input
        .filter(({ role }) => role === 'developer' || role === 'system')
        .map(textIn)
        .join(''),
      messages: saidIn(input),
      tools: tools.map(({ name }) => name),
      schema,
      answer: (spoken) => ({ events: eventsOf(model, spoken), closing: 1 }),
    };
  },
};

function saidIn(input: Item[]): Said[] {
  const said: Said[] = [];
  for (const each of input) {
    const { type, role, call_id: id, output } = each;
    const last = said.at(-1);
    if (role === 'user' || role === 'assistant') {
      said.push({ role, text: textIn(each), callIds: [] });
    }
    if (type === 'function_call_output') said.push({ role: 'tool', text: output, callIds: [id] });
    if (type !== 'function_call') continue;
    if (last?.role === 'assistant') last.callIds.push(id);
    else said.push({ role: 'assistant', text: '', callIds: [id] });
  }
  return said;
}

function eventsOf(model: string, { text, calls = [], stop }: Spoken): object[] {
  const items = [
    { type: 'reasoning', id: `rs_${randomUUID()}`, encrypted_content: 'sealed' },
    ...(text ? [{ type: 'message', id: `msg_${randomUUID()}` }] : []),
    ...calls.map(([name, args]) => ({
      type: 'function_call',
      id: `fc_${randomUUID()}`,
      call_id: `call_${randomUUID()}`,
      name,
      arguments: argumentsOf(args),
      status: 'completed',
    })),
  ];
  const reason = stop === 'length' ? 'max_output_tokens' : 'content_filter';
  return [
    { type: 'response.created', response: { id: 'resp_1', created_at: 1, model } },
    ...items.flatMap((each, index) => [
      { type: 'response.output_item.added', output_index: index, item: each },
      ...(each.type === 'message'
        ? [{ type: 'response.output_text.delta', item_id: each.id, delta: text }]
        : []),
      { type: 'response.output_item.done', output_index: index, item: each },
    ]),
    {
      type: stop ? 'response.incomplete' : 'response.completed',
      response: {
        incomplete_details: stop && { reason },
        usage: { input_tokens: USAGE.input, output_tokens: USAGE.output },
      },
    },
  ];
}
