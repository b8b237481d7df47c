import type { Received } from './server';

/** Reads a call to the Bot API that carries a file. Gives nothing if `field` names no file. */
export async function readUpload({ headers, bytes }: Received, field: string) {
  const type = { 'content-type': headers['content-type'] ?? '' };
  // As Telegram does, and the standard parser does not, it takes a file's name without quotes.
  const quoted = bytes
    .toString('latin1')
    .replace(/;name="([^"]*)";filename=(.*)/, '; name="$1"; filename="$2"')
    .replaceAll('form-data;name', 'form-data; name');
  const form = await new Response(Buffer.from(quoted, 'latin1'), { headers: type }).formData();
  const textOf = (name: string) => {
    const value = form.get(name);
    return typeof value === 'string' ? value : '';
  };
  const file = form.get(textOf(field).replace('attach://', '') || field);
  if (!file || typeof file === 'string') return undefined;
  return {
    chatId: textOf('chat_id'),
    name: file.name,
    bytes: Buffer.from(await file.arrayBuffer()),
    caption: textOf('caption'),
    isHtml: textOf('parse_mode') === 'HTML',
    markup: textOf('reply_markup'),
  };
}

/** Whether a file starts as OGG/Opus, MP3 or M4A does, which are the formats of a voice message. */
export function isPlayable(bytes: Buffer): boolean {
  return /^(?:OggS[^]{24}OpusHead|ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]|[^]{4}ftyp)/.test(
    bytes.toString('latin1', 0, 40),
  );
}
