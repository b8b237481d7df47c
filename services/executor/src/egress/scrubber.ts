import { REDACTED, type HttpReply } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';
import { LRUCache } from 'lru-cache';

/** A shorter run of base64 would match by chance. */
const SHORTEST_BASE64 = 4;

/** Takes the secrets of one step out of whatever comes back, in any form that an echo gives them. */
export class Scrubber {
  private readonly patterns = new Map<string, RegExp>();

  constructor(private readonly compiled: LRUCache<string, RegExp>) {}

  /** Compiled patterns, to be shared by all steps. */
  static newCache(): LRUCache<string, RegExp> {
    return new LRUCache({ max: 1000, ttl: 600_000 });
  }

  add(secret: string): void {
    const pattern = this.compiled.get(secret) ?? patternOf(secret);
    this.compiled.set(secret, pattern);
    this.patterns.set(secret, pattern);
  }

  text(text: string): string {
    // The longest first, in case one secret holds another.
    const patterns = [...this.patterns].toSorted(([left], [right]) => right.length - left.length);
    return patterns.reduce((scrubbed, [, pattern]) => scrubbed.replace(pattern, REDACTED), text);
  }

  reply(reply: HttpReply): HttpReply {
    if (this.patterns.size === 0) return reply;
    const headers = Object.entries(reply.headers).map((pair) =>
      pair.map((each) => this.text(each)),
    );
    return {
      status: reply.status,
      headers: Object.fromEntries(headers),
      body: this.value(reply.body),
    };
  }

  private value(value: Json): Json {
    if (Array.isArray(value)) return value.map((element) => this.value(element));
    if (isJsonObject(value)) {
      const members = Object.entries(value);
      return Object.fromEntries(members.map(([name, each]) => [this.text(name), this.value(each)]));
    }
    if (value === null || typeof value === 'boolean') return value;
    // A secret made of digits may come back as a number.
    const scrubbed = this.text(String(value));
    return scrubbed === String(value) ? value : scrubbed;
  }
}

function patternOf(secret: string): RegExp {
  const spellings = [
    secret,
    // A header loses the space around its value, and its bytes may be read back as Latin-1.
    secret.trim(),
    Buffer.from(secret).toString('latin1'),
  ];
  const encoded = [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)];
  const forms = new Set([...spellings, ...encoded.flatMap(base64Forms)]);
  forms.delete('');
  const longestFirst = [...forms].toSorted((left, right) => right.length - left.length);
  return new RegExp(longestFirst.map(inAnyEscaping).join('|'), 'g');
}

/** The secret encoded alone, and at each of the three alignments inside a longer text. */
function base64Forms(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const embedded = [0, 1, 2].map((offset) => {
    const shifted = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    // Only the characters that the bytes around the secret cannot affect.
    return shifted.slice(
      Math.ceil((offset * 4) / 3),
      Math.floor(((offset + bytes.length) * 4) / 3),
    );
  });
  return [bytes.toString('base64'), ...embedded]
    .filter((form) => form.length >= SHORTEST_BASE64)
    .flatMap((form) => [form, form.replaceAll('+', '-').replaceAll('/', '_')]);
}

const SHORT_ESCAPES: Record<string, string> = {
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\b': 'b',
  '\f': 'f',
};

/** Matches the text with any of its signs as written, percent-encoded or JSON-escaped, once or twice. */
function inAnyEscaping(text: string): string {
  return text.replace(/[^A-Za-z0-9]/gu, (sign) => {
    const units = sign.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
    const bytes = [...Buffer.from(sign)].map((byte) => byte.toString(16).padStart(2, '0'));
    const literal = units.map((unit) => `\\u${unit}`).join('');
    const spellings = [
      bytes.map((byte) => `%(?:25)?${inAnyCase(byte)}`).join(''),
      units.map((unit) => `\\\\{1,2}u${inAnyCase(unit)}`).join(''),
      `\\\\{1,3}${SHORT_ESCAPES[sign] ?? literal}`,
      ...(sign === ' ' ? ['\\+'] : []),
      literal,
    ];
    return `(?:${spellings.join('|')})`;
  });
}

function inAnyCase(hex: string): string {
  return hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}
