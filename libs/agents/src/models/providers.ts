import type { JSONValue, LanguageModel } from 'ai';
import { Agent } from 'undici';
import { secretIn, type Model } from '../library';

type Options = Record<string, JSONValue>;

export type ProviderModel = Extract<LanguageModel, { specificationVersion: 'v3' }>;

interface Connection {
  baseURL: string;
  apiKey: string | undefined;
  fetch: typeof fetch;
}

interface Provider {
  baseUrl?: string;
  apiKeyEnv?: string;
  /** The names under which `providerOptions` may hold its options. The AI SDK reads the first. */
  optionNames: [string, ...string[]];
  /**
   * It can hold an answer to a schema and still call tools. vLLM and Ollama would never call one, and
   * Gemini refuses the two together.
   */
  takesSchemaWithTools: boolean;
  options?: (isStrict: boolean | undefined) => Options;
  /** Each package is large, and most workers need one. */
  load(connection: Connection, model: string): Promise<ProviderModel>;
}

export const PROVIDERS: Record<Model['provider'], Provider> = {
  anthropic: {
    baseUrl: 'https://api.anthropic.com/v1',
    apiKeyEnv: 'ANTHROPIC_API_KEY',
    optionNames: ['anthropic'],
    takesSchemaWithTools: true,
    load: async (connection, model) =>
      (await import('@ai-sdk/anthropic')).createAnthropic(connection)(model),
  },
  openai: {
    baseUrl: 'https://api.openai.com/v1',
    apiKeyEnv: 'OPENAI_API_KEY',
    optionNames: ['openai'],
    takesSchemaWithTools: true,
    // A conversation would otherwise refer to what OpenAI has stored, which it deletes in time.
    options: (isStrict = false) => ({ store: false, strictJsonSchema: isStrict }),
    load: async (connection, model) =>
      (await import('@ai-sdk/openai')).createOpenAI(connection).responses(model),
  },
  google: {
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    apiKeyEnv: 'GOOGLE_GENERATIVE_AI_API_KEY',
    optionNames: ['google'],
    takesSchemaWithTools: false,
    load: async (connection, model) =>
      (await import('@ai-sdk/google')).createGoogleGenerativeAI(connection)(model),
  },
  'openai-compatible': {
    optionNames: ['compatible', 'openai-compatible', 'openaiCompatible'],
    takesSchemaWithTools: false,
    options: (isStrict = false) => ({ strictJsonSchema: isStrict }),
    async load(connection, model) {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      const abilities = { supportsStructuredOutputs: true, includeUsage: true };
      return createOpenAICompatible({ name: 'compatible', ...abilities, ...connection })(model);
    },
  },
};

/** A model may think in silence for longer than the five minutes that `fetch` waits by itself. */
const patient = { dispatcher: new Agent({ headersTimeout: 0, bodyTimeout: 0 }) };

export function apiKeyOf({ provider, apiKeyEnv, modelRef }: Model): string | undefined {
  const variable = apiKeyEnv ?? PROVIDERS[provider].apiKeyEnv;
  return variable && secretIn(variable, `The model "${modelRef}"`);
}

export function baseUrlOf({ provider, baseUrl }: Model): string {
  return baseUrl ?? PROVIDERS[provider].baseUrl ?? '';
}

export function loadModel(model: Model, apiKey: string | undefined) {
  const connection: Connection = {
    baseURL: baseUrlOf(model),
    apiKey,
    fetch: (url, init) => fetch(url, Object.assign({}, init, patient)),
  };
  return PROVIDERS[model.provider].load(connection, model.model);
}

/** A model's own options are written by themselves, or under the provider's name as in the AI SDK. */
export function optionsOf(model: Model, isStrict: boolean | undefined): Record<string, Options> {
  const { optionNames, options } = PROVIDERS[model.provider];
  const given = model.providerOptions ?? {};
  const nested = optionNames.map((name): unknown => given[name]).find(isOptions);
  return { [optionNames[0]]: { ...options?.(isStrict), ...(nested ?? given) } };
}

function isOptions(value: unknown): value is Options {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
