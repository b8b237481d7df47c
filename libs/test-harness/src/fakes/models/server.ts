import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { startFakeServer, type Received, type Reply } from '../server';
import { ANTHROPIC } from './anthropic';
import { CHAT_COMPLETIONS } from './chat-completions';
import { refuseIf, type Asked, type Exchange, type Spoken } from './format';
import { GEMINI } from './gemini';
import { RESPONSES } from './responses';
import { faultInConversation } from './rules';
import { speechFor, type Speech } from './speech';

/** Text is a model's answer, and a `status` is the provider's refusal. */
type Line = string | Spoken | (Reply & { status: number });

type Script = (Line | ((asked: Asked) => Line | Promise<Line>))[];

interface Scene {
  script: Script;
  asked: Asked[];
  /** How many of its callers have hung up unanswered. */
  abandoned: number;
}

const FORMATS = [ANTHROPIC, CHAT_COMPLETIONS, RESPONSES, GEMINI];

const MODELS = {
  anthropic: 'claude-haiku-4-5',
  openai: 'gpt-5',
  google: 'gemini-3-flash',
  'openai-compatible': 'local-model',
};

const refusal = (status: number, message: string): Reply => ({
  status,
  body: {
    type: 'error',
    error: { type: 'invalid_request_error', code: status, status: 'REFUSED', message },
  },
});

function streamed(exchange: Exchange, spoken: Spoken): Reply {
  const { events, closing } = exchange.answer(spoken);
  const sent = spoken.stop === 'broken' ? events.slice(0, -closing) : events;
  const body = sent.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  return { headers: { 'content-type': 'text/event-stream' }, body };
}

/** The APIs of Anthropic, OpenAI and Google on loopback. Each call takes 1,000 tokens, and gives 100. */
export class FakeModels {
  readonly key = 'a-key-for-tests';
  /** Each request that a provider would have refused. */
  readonly violations: string[] = [];
  /** All that it has spoken. */
  readonly speeches: Speech[] = [];
  url = '';
  close = async () => {};
  private readonly scenes = new Map<string, Scene>();

  async start(): Promise<this> {
    const server = await startFakeServer((request, response) => this.answer(request, response), {
      forget: true,
    });
    return Object.assign(this, { url: `${server.url}/v1`, close: () => server.close() });
  }

  /**
   * Gives a prompt. Conversations that hold it get the script's lines in order, and then its last
   * again and again.
   */
  script(...script: Script): Scene & { prompt: string } {
    const scene = { prompt: `Scene ${randomUUID()}`, script, asked: [], abandoned: 0 };
    this.scenes.set(scene.prompt, scene);
    return scene;
  }

  /** A model of `penstock.yaml`, one call of which costs $0.0015. Its key is `MODEL_KEY`. */
  settings(provider: keyof typeof MODELS, more: object = {}) {
    const model = MODELS[provider];
    const prices = { input: 1, output: 5 };
    return { provider, model, baseUrl: this.url, apiKeyEnv: 'MODEL_KEY', prices, ...more };
  }

  private speak(authorization: string | undefined, body: string): Reply {
    if (authorization !== `Bearer ${this.key}`) return refusal(401, 'Incorrect API key provided');
    try {
      const { speech, reply } = speechFor(body);
      this.speeches.push(speech);
      return reply;
    } catch (error) {
      return refusal(400, String(error));
    }
  }

  private async answer({ url, headers, body }: Received, response: ServerResponse): Promise<Reply> {
    if (url === '/v1/audio/speech') return this.speak(headers.authorization, body);
    const format = FORMATS.find(({ path }) => path.test(url));
    if (!format) return refusal(404, 'Not found');
    const [header, prefix] = format.keyHeader;
    if (headers[header] !== prefix + this.key) {
      return refusal(401, `Incorrect API key provided: ${String(headers[header])}`);
    }

    let exchange;
    try {
      exchange = format.read(JSON.parse(body), url);
      refuseIf(faultInConversation(exchange.messages, exchange.tools));
    } catch (error) {
      this.violations.push(String(error));
      return refusal(400, String(error));
    }

    const asked = { ...exchange, body: JSON.parse(body) };
    const said = asked.messages.map(({ text }) => text).join();
    const scene = this.scenes.get(said.match(/Scene [\da-f-]{36}/g)?.at(-1) ?? '');
    if (!scene) return refusal(400, 'The conversation names no scene');
    response.once('close', () => (scene.abandoned += Number(!response.writableEnded)));
    const next = scene.script[Math.min(scene.asked.push(asked), scene.script.length) - 1] ?? '';
    const line = typeof next === 'function' ? await next(asked) : next;
    if (typeof line === 'string') return streamed(exchange, { text: line });
    return 'status' in line
      ? { ...refusal(line.status, 'Not now'), ...line }
      : streamed(exchange, line);
  }
}
