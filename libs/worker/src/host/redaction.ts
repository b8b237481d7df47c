import { format, inspect } from 'node:util';
import { JsonError, parseJson, printJson, printPlain, type Json } from '@penstock/json';
import { withCauses } from '@penstock/sdk/errors';
import { isSealed, type DataKey } from '@penstock/service-kit/redaction/data-key';
import { Redactor } from '@penstock/service-kit/redaction/redactor';
import { RetryableError } from '@restatedev/restate-sdk';

/** How a step's entry begins. */
const STEP_TIMES = /^[\d.]+ [\d.]+\n/;

const decoder = new TextDecoder();

/**
 * Keeps a code run's redacted values out of Restate, history and the log. Its code sees them all.
 *
 * A run that was accepted with no paths redacts and seals nothing. It can still open what other runs
 * have sealed, such as an object's state.
 */
export class RunRedaction {
  /** Knows the values that have come through the journal, so a replay knows the same at each point. */
  private readonly journaled: Redactor;
  /** Also knows those that only the bodies of steps have met. */
  private readonly seen: Redactor;

  constructor(
    private readonly paths: string[] | undefined,
    private readonly key: DataKey | undefined,
  ) {
    if (paths) this.requireKey();
    this.journaled = new Redactor(paths ?? [], { key });
    this.seen = new Redactor(paths ?? [], { key });
  }

  /** For all that the run writes to its journal. */
  encode(bytes: Uint8Array): Uint8Array {
    if (!this.paths || isSealed(bytes)) return bytes;
    return Buffer.from(this.journaled.seal(bytes));
  }

  /** For a step's result or the run's output, which no replay is compared with. */
  encodeResult(bytes: Uint8Array): Uint8Array {
    if (!this.paths) return bytes;
    this.seen.noteResult(jsonIn(bytes));
    return Buffer.from(this.seen.seal(bytes));
  }

  /** For all that the run reads from its journal. */
  decode(stored: Uint8Array): Uint8Array {
    let bytes = stored;
    if (isSealed(stored)) {
      this.requireKey();
      const sealed = decoder.decode(stored);
      this.seen.openBytes(sealed);
      bytes = this.journaled.openBytes(sealed);
    }
    const value = this.paths && jsonIn(bytes);
    if (value) for (const redactor of [this.journaled, this.seen]) redactor.noteResult(value);
    return bytes;
  }

  /** For what the executor answers to a helper. */
  open(text: string): string {
    if (isSealed(text)) this.requireKey();
    return this.seen.open(text);
  }

  valuesIn(request: unknown): string[] {
    return this.paths ? this.seen.valuesIn(textsIn(request).join('\0')) : [];
  }

  text(text: string): string {
    return this.paths ? this.seen.text(text) : text;
  }

  /** What is logged inside a step may be a partner's reply that has not been noted yet. */
  logLine(parts: unknown[]): string {
    for (const part of this.paths ? parts : []) {
      try {
        this.seen.noteResult(parseJson(printPlain(part) ?? 'null'));
      } catch {
        // An object that refers to itself is no reply.
      }
    }
    return this.text(format(...parts));
  }

  /** A replay is compared by the names of its steps. */
  stepName(name: string): string {
    return this.paths ? this.journaled.withoutLongValues(name) : name;
  }

  /** A step's result, as history is to have it. */
  output(bytes: Uint8Array): Uint8Array {
    if (!this.paths) return bytes;
    const value = jsonIn(bytes);
    if (value === undefined) return new Uint8Array();
    this.seen.noteResult(value);
    return Buffer.from(printJson(this.seen.value(value)));
  }

  /** Restate keeps the message and the stack of what a step throws, and writes them to its log. */
  error(error: unknown): unknown {
    if (!this.paths) return error;
    if (!(error instanceof Error)) {
      return new Error(this.text(typeof error === 'string' ? error : inspect(error)));
    }
    // Its causes become part of its message, and so are redacted with that.
    withCauses(error);
    Reflect.deleteProperty(error, 'cause');
    for (const name of ['message', 'stack', 'metadata']) {
      const value = Reflect.get(error, name);
      if (value) {
        Reflect.defineProperty(error, name, { value: this.seen.value(value), configurable: true });
      }
    }
    return error;
  }

  /** The key comes with the next renewal of the lease, within a second of the first path. */
  private requireKey(): void {
    if (!this.key) throw new RetryableError("The organization's data key has not arrived yet");
  }
}

/** Gives `undefined` for what an author's own serde has written in another format. */
function jsonIn(bytes: Uint8Array): Json | undefined {
  try {
    return parseJson(decoder.decode(bytes).replace(STEP_TIMES, ''));
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (value instanceof Uint8Array) return [];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
