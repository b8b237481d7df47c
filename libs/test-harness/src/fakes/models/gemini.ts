import { z } from 'zod';
import { refuseIf, signatureOf, USAGE, type Spoken, type WireFormat } from './format';
import type { Said } from './rules';

const PATH = /^\/v1\/models\/(.+):streamGenerateContent\?alt=sse$/;

const part = z.object({
  text: z.string().optional(),
  thoughtSignature: z.string().optional(),
  functionCall: z.object({ name: z.string() }).optional(),
  functionResponse: z
    .object({ name: z.string(), response: z.object({ content: z.string() }) })
    .optional(),
});

const request = z.object({
  systemInstruction: z.object({ parts: z.array(part) }).optional(),
  contents: z.array(z.object({ role: z.enum(['user', 'model']), parts: z.array(part).min(1) })),
  tools: z
    .array(z.object({ functionDeclarations: z.array(z.object({ name: z.string() })) }))
    .default([]),
  generationConfig: z.object({ responseSchema: z.unknown().optional() }),
});

const textIn = (parts: z.output<typeof part>[] = []) =>
  parts.map(({ text }) => text ?? '').join('');

export const GEMINI: WireFormat = {
  path: PATH,
  keyHeader: ['x-goog-api-key', ''],

  read(body, url) {
    const { systemInstruction, contents, tools, generationConfig } = request.parse(body);
    const { responseSchema: schema } = generationConfig;
    refuseIf(
      schema !== undefined &&
        tools.length > 0 &&
        'Function calling with a response mime type is unsupported',
    );
    // Only the turn that is under way is checked.
    const asked = contents.findLastIndex(({ role, parts }) => role === 'user' && textIn(parts));
    for (const [index, { parts }] of contents.entries()) {
      const call = index > asked && parts.find(({ functionCall }) => functionCall);
      const isUnsigned = call && call.thoughtSignature !== signatureOf(index);
      refuseIf(isUnsigned && 'Function call is missing a thought_signature');
    }
    const model = PATH.exec(url)?.[1] ?? '';
    return {
      model,
      system: textIn(systemInstruction?.parts),
      messages: contents.flatMap(saidIn),
      tools: tools.flatMap(({ functionDeclarations }) =>
        functionDeclarations.map(({ name }) => name),
      ),
      schema,
      answer: (spoken) => ({ events: eventsOf(spoken, signatureOf(contents.length)), closing: 1 }),
    };
  },
};

/** A result is matched with its call by the function's name. */
function saidIn({ role, parts }: z.output<typeof request>['contents'][number]): Said[] {
  const results = parts.flatMap(({ functionResponse: result }) => result ?? []);
  if (results.length > 0) {
    const text = results.map(({ response }) => response.content).join();
    return [{ role: 'tool', text, callIds: results.map(({ name }) => name) }];
  }
  const callIds = parts.flatMap(({ functionCall }) => functionCall?.name ?? []);
  return [{ role: role === 'model' ? 'assistant' : 'user', text: textIn(parts), callIds }];
}

function eventsOf({ text, calls = [], stop }: Spoken, thoughtSignature: string): object[] {
  const parts = [
    ...(text ? [{ text }] : []),
    ...calls.map(([name, args], index) => ({
      functionCall: { name, args },
      ...(index === 0 && { thoughtSignature }),
    })),
  ];
  const finishReason = stop === undefined ? 'STOP' : stop === 'length' ? 'MAX_TOKENS' : 'SAFETY';
  return [
    { candidates: [{ content: { role: 'model', parts } }] },
    {
      candidates: [{ content: { role: 'model', parts: [] }, finishReason }],
      usageMetadata: { promptTokenCount: USAGE.input, candidatesTokenCount: USAGE.output },
    },
  ];
}
