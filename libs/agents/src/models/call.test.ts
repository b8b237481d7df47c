import { categoryOf } from '@penstock/sdk/delegation';
import { useModels } from '@penstock/test-harness';
import { RetryableError } from '@restatedev/restate-sdk';
import { z } from 'zod';
import { sendable } from '../output/sendable';
import { agentSettings } from '../settings';
import { withoutReasoning } from '../turns/conversation';
import { callModel } from './call';
import { messageOf, textOf, toolCallsOf } from './reply';

const models = useModels();
beforeEach(() => void vi.stubEnv('MODEL_KEY', models.key));
afterEach(() => void vi.unstubAllEnvs());

const output = sendable(z.toJSONSchema(z.object({ stock: z.int(), note: z.string().optional() })));
const lookUp = {
  name: 'look_up',
  description: 'Looks an item up.',
  inputSchema: { type: 'object', properties: { sku: { type: 'string' } } },
};

const VENDORS = [
  ['anthropic', { model: 'claude-sonnet-5-5' }],
  ['openai', {}],
  ['google', {}],
  ['openai-compatible', {}],
  ['openai-compatible', { model: 'deepseek-v4-flash', structuredOutput: false }],
];

function call([provider, more], question) {
  const { one } = agentSettings.models.parse({ one: models.settings(provider, more) });
  const signal = new AbortController().signal;
  return callModel({ ...one, modelRef: 'one' }, { system: '', ...question }, signal);
}

const asking = ({ prompt }) => ({ messages: [{ role: 'user', content: prompt }] });

/** As it comes back from a journal or the store. */
const stored = (value) => JSON.parse(JSON.stringify(value));

describe.each(VENDORS)('%s %j', (...vendor) => {
  test('a turn calls its tool and answers, and the next goes on under another role', async () => {
    const scene = models.script(
      { calls: [['look_up', { sku: 'A' }]] },
      '{"stock":7}',
      '{"stock":8}',
    );
    const turn = asking(scene).messages;
    const question = { system: 'You are a clerk.', messages: turn, tools: [lookUp], output };
    const first = stored(await call(vendor, question));
    const [{ toolCallId, toolName, input }] = toolCallsOf(first);
    expect([toolName, input, first.costUsd]).toEqual(['look_up', { sku: 'A' }, 0.0015]);

    const result = {
      type: 'tool-result',
      toolCallId,
      toolName,
      output: { type: 'text', value: '7' },
    };
    turn.push(messageOf(first), { role: 'tool', content: [result] });
    const second = stored(await call(vendor, question));
    expect(textOf(second)).toBe('{"stock":7}');

    const kept = stored(withoutReasoning([[...turn, messageOf(second)]])).flat();
    const messages = [...kept, { role: 'user', content: 'And now?' }];
    const third = await call(vendor, { system: 'You are a manager.', messages, output });
    expect(textOf(third)).toBe('{"stock":8}');
    expect(scene.asked[2].schema !== undefined).toBe(vendor[1].structuredOutput ?? true);
  });

  test('an answer that breaks off is asked for again', async () => {
    const scene = models.script({ text: 'Half of', stop: 'broken' });
    await expect(call(vendor, asking(scene))).rejects.toThrow(RetryableError);
  });

  test.each([
    ['length', 'length'],
    ['refusal', 'content-filter'],
  ])('an answer that ends as %s says so', async (stop, finishReason) => {
    const scene = models.script({ text: 'Half of', stop });
    expect(await call(vendor, asking(scene))).toMatchObject({ finishReason });
  });

  test('a silent model is given up after its timeout', async () => {
    const scene = models.script(() => new Promise(() => {}));
    const impatient = [vendor[0], { ...vendor[1], timeoutSeconds: 0.2 }];
    await expect(call(impatient, asking(scene))).rejects.toThrow(/gave no answer.*timeout/);
  });
});

test.each([
  ['anthropic', 400, { message: 'Your credit balance is too low to access the Anthropic API.' }],
  ['openai', 429, { message: 'You exceeded your current quota.', code: 'insufficient_quota' }],
  ['google', 400, { message: 'API key not valid.', details: [{ reason: 'API_KEY_INVALID' }] }],
])('%s refusing the account with a %i is provider_auth', async (provider, status, error) => {
  const scene = models.script({
    status,
    body: { type: 'error', error: { type: 'error', ...error } },
  });
  expect(categoryOf(await call([provider], asking(scene)).catch((each) => each))).toBe(
    'provider_auth',
  );
});

test('an error in the middle of a stream is tried again, and is named', async () => {
  const events = [
    { type: 'message_start', message: { usage: { input_tokens: 1 } } },
    { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
  ];
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  const scene = models.script({
    status: 200,
    headers: { 'content-type': 'text/event-stream' },
    body,
  });
  const error = await call(['anthropic'], asking(scene)).catch((each) => each);
  expect([error instanceof RetryableError, error.message]).toEqual([
    true,
    expect.stringContaining('Overloaded'),
  ]);
});

test.each([
  ['anthropic', {}, { max_tokens: 64_000 }],
  ['anthropic', { maxOutputTokens: 500 }, { max_tokens: 500 }],
  ['anthropic', { providerOptions: { effort: 'low' } }, { output_config: { effort: 'low' } }],
  ['openai', { maxOutputTokens: 500 }, { max_output_tokens: 500, store: false }],
  [
    'openai',
    { providerOptions: { openai: { reasoningEffort: 'low' } } },
    { reasoning: { effort: 'low' } },
  ],
  [
    'google',
    { providerOptions: { thinkingConfig: { thinkingLevel: 'low' } } },
    { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } } },
  ],
  ['openai-compatible', { providerOptions: { top_k: 20 } }, { top_k: 20 }],
])('%s with %j is sent %j', async (provider, more, sent) => {
  const scene = models.script('Done');
  await call([provider, more], asking(scene));
  expect(scene.asked[0].body).toMatchObject(sent);
});

test("an option that the provider's package refuses is bad configuration", async () => {
  const vendor = ['anthropic', { providerOptions: { effort: 'colossal' } }];
  const error = await call(vendor, asking(models.script('Done'))).catch((each) => each);
  expect([categoryOf(error), error.message]).toEqual([
    'agent_config',
    expect.stringContaining('effort'),
  ]);
});
