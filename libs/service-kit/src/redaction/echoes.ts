// The forms in which another system may send a value back.
import { parseJson, printJson } from '@penstock/json';
import { decodeText } from '../requests/text';

/** A shorter run of base64 would match by chance. */
const SHORTEST_BASE64 = 4;

export function echoesOf(secret: string): string[] {
  return [
    // A form has "+" for a space.
    secret.replaceAll(' ', '+'),
    // A header loses the space around its value, and its bytes may be read back as Latin-1.
    secret.trim(),
    Buffer.from(secret).toString('latin1'),
    // A body that is labelled Latin-1 is read as windows-1252.
    decodeText(Buffer.from(secret), 'windows-1252'),
    // A form that was sent in Latin-1 has one escape for each character.
    ...latin1Forms(secret),
    ...[...new Set(formsAsSent(secret))].flatMap(base64Forms),
  ].flatMap((form) => form || []);
}

/** A secret that is JSON itself, as it prints once a reply has been parsed. */
export function reprinted(secret: string): string | undefined {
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
  return [secret.toWellFormed(), JSON.stringify(secret).slice(1, -1)].flatMap((text) => {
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
