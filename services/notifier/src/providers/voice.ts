/** The media type of a clip that Telegram plays as a voice message: OGG/Opus, MP3 or M4A. */
export function voiceTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 64);
  if (start.startsWith('OggS')) return start.includes('OpusHead') ? 'audio/ogg' : undefined;
  if (start.startsWith('ftyp', 4)) return 'audio/mp4';
  // An MP3 starts with a tag, or with a frame of layer III. AAC's frames differ in the layer.
  const isFrame = bytes[0] === 0xff && ((bytes[1] ?? 0) & 0xe6) === 0xe2;
  return isFrame || start.startsWith('ID3') ? 'audio/mpeg' : undefined;
}

/** Whether an error says that the recipient, or the group, takes no voice messages. */
export function forbidsVoice({ message }: Error): boolean {
  return /VOICE_MESSAGES_FORBIDDEN|CHAT_SEND_VOICES_FORBIDDEN|(?:receiving of|rights to send) voice/i.test(
    message,
  );
}
