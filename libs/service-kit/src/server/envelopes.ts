/** gRPC's messages, and those of Connect's streams, each follow a flag byte and their length. */
const HEADER_BYTES = 5;

/** The flag of the envelope that ends a Connect stream. */
export const END_OF_STREAM = 0b10;

export function envelope(content: Uint8Array, flags = 0): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + content.length);
  bytes.writeUInt32BE(content.length, bytes.writeUInt8(flags));
  bytes.set(content, HEADER_BYTES);
  return bytes;
}

export function onlyMessageIn(body: Buffer): Buffer {
  const message = body.subarray(HEADER_BYTES);
  const isWhole =
    body.length >= HEADER_BYTES && body[0] === 0 && body.readUInt32BE(1) === message.length;
  if (!isWhole) throw new Error('it is not one uncompressed message');
  return message;
}
