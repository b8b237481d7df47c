import { createOpenAI } from '@ai-sdk/openai';
import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import { experimental_generateSpeech as generateSpeech } from 'ai';
import type { Model, Role } from '../library';
import { asFault } from './faults';
import { apiKeyOf, baseUrlOf } from './providers';

export interface Clip {
  content: Uint8Array;
  contentType: string;
  extension: string;
}

/** The AI SDK tells a clip's type from its first bytes, since a local server may ignore what was asked for. */
const EXTENSIONS: Record<string, string> = { 'audio/mpeg': 'mp3', 'audio/mp4': 'm4a' };

/** Makes one attempt to speak a text. What may pass is a `RetryableError`, and all else a `TerminalError`. */
export async function speak(
  model: Model,
  speech: NonNullable<Role['speech']>,
  text: string,
  signal: AbortSignal,
): Promise<Clip> {
  if (model.provider !== 'openai' && model.provider !== 'openai-compatible') {
    throw failure(
      BAD_CONFIGURATION,
      `The speech model "${model.modelRef}" must have the provider openai or openai-compatible.`,
    );
  }
  const apiKey = apiKeyOf(model);
  // With no key at all, the SDK would send OpenAI's to whichever server this is.
  const provider = createOpenAI({ baseURL: baseUrlOf(model), apiKey: apiKey ?? 'none' });
  try {
    const { audio } = await generateSpeech({
      model: provider.speech(model.model),
      text,
      voice: speech.voice,
      outputFormat: speech.format,
      instructions: speech.instructions,
      maxRetries: 0,
      abortSignal: AbortSignal.any([signal, AbortSignal.timeout(model.timeoutSeconds * 1000)]),
    });
    const contentType = audio.mediaType.replace('audio/mp3', 'audio/mpeg');
    const extension = EXTENSIONS[contentType] ?? contentType.slice('audio/'.length);
    return { content: audio.uint8Array, contentType, extension };
  } catch (error) {
    throw asFault(model, error, apiKey);
  }
}
