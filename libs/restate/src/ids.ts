// Restate writes an invocation's id as two numbers in base 62, each with its bytes reversed: its
// partition key, and a UUID.

const PREFIX = 'inv_1';
const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const BASE = BigInt(DIGITS.length);
const KEY = { bytes: 8, digits: 11 };
const UUID = { bytes: 16, digits: 22 };

/** Signals below this are Restate's own, such as a cancellation. */
const FIRST_AWAKEABLE = 17;

export function isInvocationId(text: string): boolean {
  return /^inv_1[\da-zA-Z]{33}$/.test(text) && idOf(invocationBytes(text)) === text;
}

/** The id as the service protocol has it. The ids of awakeables are made from this. */
export function invocationBytes(id: string): Buffer {
  const digits = id.slice(PREFIX.length);
  return Buffer.concat([
    bytesOf(digits.slice(0, KEY.digits), KEY.bytes),
    bytesOf(digits.slice(KEY.digits), UUID.bytes),
  ]);
}

/** The invocation that an awakeable belongs to, or `undefined` if the id is no awakeable's. */
export function invocationOfAwakeable(id: string): string | undefined {
  const [, encoded] = /^sign_1([\w-]{38})$/.exec(id) ?? [];
  if (!encoded) return undefined;
  const bytes = Buffer.from(encoded, 'base64url');
  if (bytes.readUInt32BE(KEY.bytes + UUID.bytes) < FIRST_AWAKEABLE) return undefined;
  return idOf(bytes);
}

function idOf(bytes: Buffer): string {
  const key = digitsOf(bytes.subarray(0, KEY.bytes), KEY.digits);
  return PREFIX + key + digitsOf(bytes.subarray(KEY.bytes, KEY.bytes + UUID.bytes), UUID.digits);
}

function bytesOf(digits: string, length: number): Uint8Array {
  let value = 0n;
  for (const digit of digits) value = value * BASE + BigInt(DIGITS.indexOf(digit));
  return Buffer.from(value.toString(16).padStart(2 * length, '0'), 'hex').toReversed();
}

function digitsOf(bytes: Uint8Array, length: number): string {
  let value = BigInt(`0x${Buffer.from(bytes.toReversed()).toString('hex')}`);
  let digits = '';
  for (; digits.length < length; value /= BASE) digits = DIGITS[Number(value % BASE)] + digits;
  return digits;
}
