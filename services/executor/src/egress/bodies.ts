export function charsetOf(contentType: string): string {
  return /charset="?([\w-]+)/i.exec(contentType)?.[1] ?? 'utf-8';
}

/** Decodes a body in the charset that it declares. Gives `undefined` if it is no such text. */
export function decodeText(bytes: Buffer, contentType: string): string | undefined {
  try {
    return new TextDecoder(charsetOf(contentType), { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/**
 * An object or a list is JSON under any content type. A bare `123` is, only if it is labelled so.
 */
export function looksLikeJson(text: string, contentType: string): boolean {
  return /json/i.test(contentType) || /^\s*[[{]/.test(text);
}
