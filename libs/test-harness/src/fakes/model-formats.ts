import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { faultInSchema, type Said } from './model-rules';

/** A request, whichever its wire format. */
export interface Asked {
  model: string;
  system: string;
  messages: Said[];
  tools: string[];
  schema: unknown;
  fault: string | undefined;
  /** Anthropic's older models are held to a schema by a tool of this name. */
  outputTool?: string | undefined;
}

export interface Spoken {
  text?: string;
  /** Arguments that are text are sent as they are, by the format that can. */
  calls?: [name: string, args: unknown][];
  stop?: 'length' | 'refusal';
}

export interface WireFormat {
  read(body: string): Asked;
  write(spoken: Spoken, asked: Asked): object;
  keyHeader: [name: string, prefix: string];
}

const USAGE = { input: 1000, output: 100 };

const block = z.object({
  type: z.string(),
  text: z.string().optional(),
  id: z.string().optional(),
  tool_use_id: z.string().optional(),
  content: z.string().optional(),
});

const anthropicRequest = z.object({
  model: z.string(),
  max_tokens: z.int(),
  system: z.array(block).default([]),
  messages: z.array(z.object({ role: z.enum(['user', 'assistant']), content: z.array(block) })),
  tools: z
    .array(
      z.object({ name: z.string(), input_schema: z.looseObject({ type: z.literal('object') }) }),
    )
    .default([]),
  output_config: z.object({ format: z.object({ schema: z.unknown() }) }).optional(),
});

const textIn = (blocks: z.output<typeof block>[]) => blocks.map(({ text }) => text ?? '').join('');

export const ANTHROPIC: WireFormat = {
  keyHeader: ['x-api-key', ''],

  read(body) {
    const { model, system, messages, tools, ...more } = anthropicRequest.parse(JSON.parse(body));
    const outputTool = tools.find(({ name }) => name === 'json');
    const schema = more.output_config?.format.schema ?? outputTool?.input_schema;
    const said = messages.flatMap(({ role, content }): Said[] => {
      const results = content.flatMap(({ tool_use_id: id, content: text = '' }) =>
        id ? { role: 'tool' as const, text, callIds: [id] } : [],
      );
      const own = { role, text: textIn(content), callIds: content.flatMap(({ id }) => id ?? []) };
      return results.length > 0 && results.length === content.length ? results : [...results, own];
    });
    return {
      model,
      system: textIn(system),
      messages: said,
      tools: tools.flatMap((tool) => (tool === outputTool ? [] : tool.name)),
      schema,
      fault: faultInSchema(schema, false),
      outputTool: outputTool?.name,
    };
  },

  write({ text, calls = [], stop }, { model, outputTool }) {
    const uses = outputTool && text ? [[outputTool, JSON.parse(text)]] : calls;
    const content = [
      ...(text && !outputTool ? [{ type: 'text', text }] : []),
      ...uses.map(([name, input]) => ({
        type: 'tool_use',
        id: `toolu_${randomUUID()}`,
        name,
        input,
      })),
    ];
    const ending = stop === 'length' ? 'max_tokens' : stop;
    return {
      type: 'message',
      id: 'msg_1',
      role: 'assistant',
      model,
      content,
      stop_reason: ending ?? (uses.length > 0 ? 'tool_use' : 'end_turn'),
      usage: { input_tokens: USAGE.input, output_tokens: USAGE.output },
    };
  },
};

const openAiRequest = z.object({
  model: z.string(),
  messages: z.array(
    z.object({
      role: z.enum(['system', 'user', 'assistant', 'tool']),
      content: z.string().nullish(),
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

export const OPENAI: WireFormat = {
  keyHeader: ['authorization', 'Bearer '],

  read(body) {
    const { model, messages, tools = [], ...more } = openAiRequest.parse(JSON.parse(body));
    const { schema, strict = false } = more.response_format?.json_schema ?? {};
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
      fault: faultInSchema(schema, strict),
    };
  },

  write({ text = null, calls = [], stop }, { model }) {
    const toolCalls = calls.map(([name, args]) => ({
      id: `call_${randomUUID().slice(0, 8)}`,
      type: 'function',
      function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
    }));
    const ending = stop === 'refusal' ? 'content_filter' : stop;
    const message = { role: 'assistant', content: text, tool_calls: toolCalls };
    return {
      id: 'chatcmpl-1',
      created: 1,
      model,
      choices: [
        { index: 0, message, finish_reason: ending ?? (calls.length > 0 ? 'tool_calls' : 'stop') },
      ],
      usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output },
    };
  },
};
