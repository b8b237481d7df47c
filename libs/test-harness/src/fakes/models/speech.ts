import { execFileSync } from 'node:child_process';
import { z } from 'zod';
import type { Reply } from '../server';

const request = z.strictObject({
  model: z.string().min(1),
  input: z.string().min(1).max(4096),
  voice: z.enum(['alloy', 'ash', 'coral', 'echo', 'fable', 'nova', 'onyx', 'sage', 'shimmer']),
  response_format: z.literal('mp3'),
  instructions: z.string().optional(),
});

export type Speech = z.output<typeof request> & { audio: Buffer };

/** One silent frame of MP3, at 128 kbit/s and 44.1 kHz. It lasts 26 ms. */
const FRAME = Buffer.concat([Buffer.from([0xff, 0xfb, 0x90, 0x64]), Buffer.alloc(413)]);

/**
 * OpenAI's speech API. Its clip is a real MP3, which is silent and has a frame for each character. The
 * model `espeak-ng` has that program really speak. As some local servers do, it always answers in WAV.
 */
export function speechFor(body: string): { speech: Speech; reply: Reply } {
  const asked = request.parse(JSON.parse(body));
  const isSpoken = asked.model === 'espeak-ng';
  const audio = isSpoken
    ? execFileSync('espeak-ng', ['--stdout'], { input: asked.input })
    : Buffer.concat(Array.from(asked.input, () => FRAME));
  return {
    speech: { ...asked, audio },
    reply: { headers: { 'content-type': isSpoken ? 'audio/wav' : 'audio/mpeg' }, body: audio },
  };
}
