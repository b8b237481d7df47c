import { REDACTED, type HttpReply } from '@penstock/graph';
import { isJsonObject, type Json } from '@penstock/json';
import { occurrences } from './occurrences';

/** A shorter run of base64 would match by chance. */
const SHORTEST_BASE64 = 4;

/** Takes the secrets of one step out of whatever comes back, in any form that an echo gives them. */
export class Scrubber {
  private readonly forms = new Set<string>();

  add(secret: string): void {
    const inBase64 = [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)];
    const forms = [
      secret,
      // A form has "+" for a space.
      secret.replaceAll(' ', '+'),
      // A header loses the space around its value, and its bytes may be read back as Latin-1.
      secret.trim(),
      Buffer.from(secret).toString('latin1'),
      ...inBase64.flatMap(base64Forms),
    ];
    for (const form of forms) if (form !== '') this.forms.add(form);
  }

  text(text: string): string {
    const spans = occurrences(text, this.forms).toSorted(([left], [right]) => left - right);
    let scrubbed = '';
    let copied = 0;
    for (const [start, end] of spans) {
      if (start >= copied) scrubbed += text.slice(copied, start) + REDACTED;
      copied = Math.max(copied, end);
    }
    return scrubbed + text.slice(copied);
  }

  reply(reply: HttpReply): HttpReply {
    if (this.forms.size === 0) return reply;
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
