import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import { canSendCharset, StepError, type HttpRequest } from '@penstock/graph';
import { charsetOf } from '@penstock/validation';

const MULTIBYTE = new Set([
  'big5',
  'euc-jp',
  'euc-kr',
  'gb18030',
  'gbk',
  'iso-2022-jp',
  'shift_jis',
]);

/** A request's body in the charset that its `Content-Type` names. Text goes out as UTF-8. */
export function encodeBody({
  body,
  headers,
  isForm,
}: HttpRequest): string | Uint8Array | undefined {
  const charset = charsetOf(headers['content-type'] ?? '') ?? 'utf-8';
  if (body === undefined || !canSendCharset(charset)) return body;
  const encoding = normalizeEncoding(charset) ?? 'utf-8';
  if (encoding === 'utf-8') return body;

  const encode = (text: string) => {
    try {
      return encoderOf(charset, encoding)(text);
    } catch {
      // The character is not named, since it may be part of a secret.
      const message = `The request's body has a character that ${charset} cannot hold`;
      throw new StepError('invalid_value', message);
    }
  };
  if (!isForm) return encode(body);
  // A form's escapes stand for bytes, which so far are those of UTF-8.
  return body.replace(/(?:%[89A-F][\dA-F])+/g, (escapes) =>
    Buffer.from(encode(decodeURIComponent(escapes)))
      .toString('hex')
      .toUpperCase()
      .replace(/../g, '%$&'),
  );
}

/**
 * The Encoding standard reads ASCII and Latin-1 as windows-1252, which holds more than either. A
 * partner may not, so it is sent only what the charset that was named can hold.
 */
function encoderOf(charset: string, encoding: string): (text: string) => Uint8Array {
  if (MULTIBYTE.has(encoding)) return createMultibyteEncoder(encoding);
  if (encoding !== 'windows-1252' || /1252/.test(charset)) return createSinglebyteEncoder(encoding);
  const encode = createSinglebyteEncoder('iso-8859-1');
  if (!/ascii|ansi/i.test(charset)) return encode;
  return (text) => {
    if (/\P{ASCII}/u.test(text)) throw new RangeError('The text is not ASCII');
    return encode(text);
  };
}
