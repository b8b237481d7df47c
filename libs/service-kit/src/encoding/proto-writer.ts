import { WireType } from '@bufbuild/protobuf/wire';

/** A shorter text is copied a character at a time, which is quicker than a call into Node. */
const SHORT_TEXT = 64;

/** A longer text is measured first, since room for its worst case would be too much to keep. */
const LONG_TEXT = 16_384;

const MOST_VARINT_BYTES = 10;
const MOST_BYTES_OF_A_CHARACTER = 3;

/**
 * Writes protobuf fields straight into one buffer, for the messages that every run sends many of.
 * Each method takes the field's number and its value.
 */
export class ProtoWriter {
  private buffer: Buffer;
  private at = 0;

  constructor(expectedBytes = 256) {
    this.buffer = Buffer.allocUnsafe(expectedBytes);
  }

  get length(): number {
    return this.at;
  }

  /** Any of the integer types that are varints without zigzag, such as an enum, or a bool as 0 or 1. */
  integer(field: number, value: number | bigint): void {
    this.tag(field, WireType.Varint, MOST_VARINT_BYTES);
    if (typeof value === 'number' && value >= 0 && value < 2 ** 31) return this.varint(value);
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest > 0x7fn; rest >>= 7n) this.buffer[this.at++] = Number(rest & 0x7fn) | 0x80;
    this.buffer[this.at++] = Number(rest);
  }

  double(field: number, value: number): void {
    this.tag(field, WireType.Bit64, 8);
    this.at = this.buffer.writeDoubleLE(value, this.at);
  }

  fixed32(field: number, value: number): void {
    this.tag(field, WireType.Bit32, 4);
    this.at = this.buffer.writeUInt32LE(value, this.at);
  }

  /** The number is `high` times 2^32, plus `low`. */
  fixed64(field: number, high: number, low: number): void {
    this.tag(field, WireType.Bit64, 8);
    this.at = this.buffer.writeUInt32LE(high, this.buffer.writeUInt32LE(low, this.at));
  }

  /** Bytes that are given as hexadecimal digits. */
  hex(field: number, digits: string): void {
    this.head(field, digits.length / 2);
    const { buffer } = this;
    for (let index = 0; index < digits.length; index += 2) {
      const [high, low] = [digits.charCodeAt(index), digits.charCodeAt(index + 1)];
      buffer[this.at++] = (digitValue(high) << 4) | digitValue(low);
    }
  }

  string(field: number, text: string): void {
    if (text.length < SHORT_TEXT && this.writeIfAscii(field, text)) return;
    const bytes = text.length < LONG_TEXT ? undefined : Buffer.byteLength(text);
    const start = this.begin(field, bytes ?? text.length);
    this.reserve(bytes ?? MOST_BYTES_OF_A_CHARACTER * text.length);
    this.at += this.buffer.write(text, this.at);
    this.end(start, bytes ?? text.length);
  }

  /**
   * Starts a nested message. Give the result to `end` once its fields are written. Room is kept for
   * its length, and the message has to be moved if `expectedBytes` was far from that.
   */
  begin(field: number, expectedBytes = 0): number {
    this.tag(field, WireType.LengthDelimited, MOST_VARINT_BYTES);
    return (this.at += varintBytes(expectedBytes));
  }

  end(start: number, expectedBytes = 0): void {
    const length = this.at - start;
    const kept = varintBytes(expectedBytes);
    const more = varintBytes(length) - kept;
    if (more !== 0) {
      this.reserve(more);
      this.buffer.copyWithin(start + more, start, this.at);
    }
    this.at = start - kept;
    this.varint(length);
    this.at += length;
  }

  /** Takes back, and gives a copy of, all that was written past this length. */
  cut(length: number): Buffer {
    const rest = Buffer.from(this.buffer.subarray(length, this.at));
    this.at = length;
    return rest;
  }

  /** Adds fields that are encoded already. */
  raw(fields: Uint8Array): void {
    this.reserve(fields.length);
    this.buffer.set(fields, this.at);
    this.at += fields.length;
  }

  finish(): Buffer {
    return this.buffer.subarray(0, this.at);
  }

  private writeIfAscii(field: number, text: string): boolean {
    const before = this.at;
    this.head(field, text.length);
    const { buffer, at } = this;
    let allBits = 0;
    for (let index = 0; index < text.length; index++) {
      allBits |= buffer[at + index] = text.charCodeAt(index);
    }
    this.at = allBits < 0x80 ? at + text.length : before;
    return allBits < 0x80;
  }

  private head(field: number, length: number): void {
    this.tag(field, WireType.LengthDelimited, MOST_VARINT_BYTES + length);
    this.varint(length);
  }

  /** Also makes room for the value that follows. */
  private tag(field: number, type: WireType, valueBytes: number): void {
    this.reserve(MOST_VARINT_BYTES + valueBytes);
    this.varint((field << 3) | type);
  }

  private varint(value: number): void {
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.buffer[this.at++] = (rest & 0x7f) | 0x80;
    this.buffer[this.at++] = rest;
  }

  private reserve(bytes: number): void {
    if (this.at + bytes <= this.buffer.length) return;
    const needed = this.at + bytes;
    // What follows a long text is short, and must not cause all of it to be copied again.
    const larger = Buffer.allocUnsafe(Math.max(2 * this.buffer.length, needed + (needed >> 3)));
    this.buffer.copy(larger, 0, 0, this.at);
    this.buffer = larger;
  }
}

function varintBytes(value: number): number {
  return value < 0x80 ? 1 : 1 + Math.floor((31 - Math.clz32(value)) / 7);
}

/** Of the character `0` to `9`, `a` to `f` or `A` to `F` that has this code. */
function digitValue(code: number): number {
  return (code & 0xf) + 9 * (code >> 6);
}
