import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { argumentsOf, refuseIf, THOUGHT, USAGE, type Spoken, type WireFormat } from './format';
import { faultInSchema } from './rules';

const request = z.object({
  model: z.string(),
  max_tokens: z.int().optional(),
  stream: z.literal(true),
  stream_options: z.object({ include_usage: z.boolean() }).optional(),
  messages: z.array(
    z.object({
      role: z.enum(['system', 'user', 'assistant', 'tool']),
      content: z.string().nullish(),
      reasoning_content: z.string().optional(),
      tool_calls: z.array(z.object({ id: z.string() })).optional(),
      tool_call_id: z.string().optional(),
    }),
  ),
  tools: z
    .array(z.object({ function: z.object({ name: z.string() }) }))
    .min(1)
    .optional(),
  response_format: z
    .object({
      json_schema: z.object({ name: z.string(), schema: z.unknown(), strict: z.boolean() }),
    })
    .optional(),
});

type Request = z.output<typeof request>;

/** OpenAI's older API, as Ollama and vLLM serve it, and as DeepSeek and OpenAI do for their models. */
export const CHAT_COMPLETIONS: WireFormat = {
  path: /^\/v1\/chat\/completions$/,
  keyHeader: ['authorization', 'Bearer '],

  read(body) {
    const asked = request.parse(body);
    const { model, messages, tools = [] } = asked;
    const { schema, strict = false } = asked.response_format?.json_schema ?? {};
    refuseIf(faultInSchema(schema, strict) ?? faultOfVendor(asked));
    return {
      model,
      system: messages.find(({ role }) => role === 'system')?.content ?? '',
      messages: messages.flatMap(({ role, content, tool_calls: calls = [], tool_call_id: id }) =>
        role === 'system'
          ? []
          : { role, text: content ?? '', callIds: id ? [id] : calls.map((call) => call.id) },
      ),
      tools: tools.map((tool) => tool.function.name),
      schema,
      // Ollama and vLLM hold every token to the schema, so that no tool can be called.
      answer: (spoken) => answerOf(asked, schema && spoken.calls ? { text: '{}' } : spoken),
    };
  },
};

function faultOfVendor({ model, messages, tools, max_tokens, response_format }: Request) {
  if (model.startsWith('gpt-5') && (max_tokens || tools)) return 'Use /v1/responses instead';
  if (!model.startsWith('deepseek')) return undefined;
  if (response_format) return 'This response_format type is unavailable now';
  const lacksThought = messages.some((each) => each.tool_calls && !each.reasoning_content);
  return lacksThought && 'The reasoning_content in the thinking mode must be passed back';
}

function answerOf({ model, stream_options }: Request, { text, calls = [], stop }: Spoken) {
  const chunk = (...choices: object[]) => ({ id: 'chatcmpl-1', created: 1, model, choices });
  const deltas = [
    { role: 'assistant', ...(model.startsWith('deepseek') && { reasoning_content: THOUGHT }) },
    { content: text },
    ...calls.map(([name, args], index) => {
      const id = `call_${randomUUID().slice(0, 8)}`;
      const call = { name, arguments: argumentsOf(args) };
      return { tool_calls: [{ index, id, type: 'function', function: call }] };
    }),
  ];
  const ending = stop === 'refusal' ? 'content_filter' : stop;
  const usage = { prompt_tokens: USAGE.input, completion_tokens: USAGE.output };
  const events = [
    ...deltas.map((delta) => chunk({ index: 0, delta })),
    chunk({
      index: 0,
      delta: {},
      finish_reason: ending ?? (calls.length > 0 ? 'tool_calls' : 'stop'),
    }),
    { ...chunk(), ...(stream_options?.include_usage && { usage }) },
  ];
  return { events, closing: 2 };
}
