import { createHash } from 'node:crypto';

/** The group that Telegram uses for its key exchange and for two-step passwords. */
export const PRIME = BigInt(
  '0x' +
    'c71caeb9c6b1c9048e6c522f70f13f73980d40238e3e21c14934d037563d930f48198a0aa7c14058229493' +
    'd22530f4dbfa336f6e0ac925139543aed44cce7c3720fd51f69458705ac68cd4fe6b6b13abdc9746512969' +
    '328454f18faf8c595f642477fe96bb2a941d5bcd1d4ac8cc49880708fa9b378e3c4f3a9060bee67cf9a4a4' +
    'a695811051907e162753b56b0f6b410dba74d8a84b2a14b3144e0ef1284754fd17ed950d5965b4b9dd4658' +
    '2db1178d169c6bc465b0d6ff9ca3928fef5b9ae4e418fc15e83ebea0f87fa9ff5eed70050ded2849f47bf9' +
    '59d956850ce929851f0d8115f635b105ee2e4e15d04b2454bf6f4fadf034b10403119cd8e3b92fcc5b',
);
export const GENERATOR = 3n;

export const numberOf = (bytes: Uint8Array) => BigInt(`0x${Buffer.from(bytes).toString('hex')}`);

export const bytesOf = (value: bigint) => Buffer.from(value.toString(16).padStart(512, '0'), 'hex');

export function power(base: bigint, exponent: bigint): bigint {
  let result = 1n;
  for (const bit of exponent.toString(2)) {
    result = (result * result * (bit === '1' ? base : 1n)) % PRIME;
  }
  return result;
}

export const xor = (one: Uint8Array, other: Uint8Array) =>
  Buffer.from(one.map((byte, index) => byte ^ (other[index] ?? 0)));

const digest =
  (algorithm: string) =>
  (...parts: Uint8Array[]) =>
    createHash(algorithm).update(Buffer.concat(parts)).digest();

export const sha1 = digest('sha1');
export const sha256 = digest('sha256');
