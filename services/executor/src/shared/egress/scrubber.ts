import { REDACTED, type HttpReply } from '@penstock/graph';
import { isJsonObject, parseJson, printJson, type Json } from '@penstock/json';
import { decodeText } from '@penstock/service-kit/requests/text';
import { occurrences } from './occurrences';

/** A shorter run of base64 would match by chance. */
const SHORTEST_BASE64 = 4;
/** A shorter secret stands inside other numbers by chance. */
const SHORTEST_INSIDE_NUMBER = 8;

/**
 * Takes the secrets of one step out of whatever comes back, in any form that an echo gives them.
 */
export class Scrubber {
  private readonly forms = new Set<string>();
  /** Secrets that are JSON themselves, as they print once a reply has been parsed. */
  private readonly documents = new Set<string>();

  add(secret: string): void {
    const document = reprinted(secret);
    if (document) this.documents.add(document);
    const forms = [
      secret,
      document,
      // A form has "+" for a space.
      secret.replaceAll(' ', '+'),
      // A header loses the space around its value, and its bytes may be read back as Latin-1.
      secret.trim(),
      Buffer.from(secret).toString('latin1'),
      // A body that is labelled Latin-1 is read as windows-1252.
      decodeText(Buffer.from(secret), 'windows-1252'),
      // A form that was sent in Latin-1 has one escape for each character.
      ...latin1Forms(secret),
      ...formsAsSent(secret).flatMap(base64Forms),
    ];
    for (const form of forms) if (form) this.forms.add(form);
  }

  text(text: string): string {
    return redact(text, this.forms);
  }

  reply(reply: HttpReply): HttpReply {
    if (this.forms.size === 0) return reply;
    const inLowerCase = new Set([...this.forms].map((form) => form.toLowerCase()));
    const headers = Object.entries(reply.headers).map(([name, value]) => [
      redact(name, inLowerCase),
      this.value(value),
    ]);
    return {
      status: reply.status,
      headers: Object.fromEntries(headers),
      body: this.value(reply.body),
    };
  }

  private value(value: Json): Json {
    if (value === null || typeof value === 'boolean') return value;
    if (typeof value === 'string') return this.text(value);
    if (!Array.isArray(value) && !isJsonObject(value)) {
      return this.isSecretNumber(String(value)) ? REDACTED : value;
    }

    if (this.documents.size > 0 && this.documents.has(printJson(value))) return REDACTED;
    if (Array.isArray(value)) return value.map((element) => this.value(element));
    const members = Object.entries(value);
    return Object.fromEntries(members.map(([name, each]) => [this.text(name), this.value(each)]));
  }

  private isSecretNumber(digits: string): boolean {
    return [...this.forms].some((form) =>
      form.length < SHORTEST_INSIDE_NUMBER ? digits === form : digits.includes(form),
    );
  }
}

function redact(text: string, forms: ReadonlySet<string>): string {
  const spans = occurrences(text, forms).toSorted(([left], [right]) => left - right);
  let redacted = '';
  let copied = 0;
  for (const [start, end] of spans) {
    if (start >= copied) redacted += text.slice(copied, start) + REDACTED;
    copied = Math.max(copied, end);
  }
  return redacted + text.slice(copied);
}

function reprinted(secret: string): string | undefined {
  try {
    return /^\s*[[{]/.test(secret) ? printJson(parseJson(secret)) : undefined;
  } catch {
    return undefined;
  }
}

function latin1Forms(secret: string): string[] {
  if (!/[\x80-\xff]/.test(secret)) return [];
  const inForm = new URLSearchParams({ '': secret }).toString().slice(1);
  const toLatin1 = (escapes: string) => decodeURIComponent(escapes).charCodeAt(0).toString(16);
  return [inForm.replace(/%C[23]%../g, (escapes) => `%${toLatin1(escapes).toUpperCase()}`)];
}

/** Each way in which a request can carry it: as text or JSON, in a header, URL, form or body. */
function formsAsSent(secret: string): string[] {
  return [secret, JSON.stringify(secret).slice(1, -1)].flatMap((text) => {
    const inPath = encodeURIComponent(text);
    const inQuery = inPath.replaceAll("'", '%27');
    const inForm = new URLSearchParams({ '': text }).toString().slice(1);
    return [text, text.trim(), inPath, inQuery, inForm];
  });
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
