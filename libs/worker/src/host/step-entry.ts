// How a step's result lies in the journal: when it began and how long it took, then a line break,
// then what its serde wrote. Waiting runs hold this, so it must stay readable.

const LINE_BREAK = 0x0a;

export interface StepEntry {
  startedAtMs: number;
  durationMs: number;
  output: Uint8Array;
}

export function writeEntry({ startedAtMs, durationMs, output }: StepEntry): Uint8Array {
  return Buffer.concat([Buffer.from(`${startedAtMs} ${durationMs}\n`), output]);
}

export function readEntry(bytes: Uint8Array): StepEntry {
  const end = bytes.indexOf(LINE_BREAK);
  const [startedAtMs, durationMs] = String.fromCharCode(...bytes.subarray(0, end)).split(' ');
  return {
    startedAtMs: Number(startedAtMs),
    durationMs: Number(durationMs),
    output: bytes.subarray(end + 1),
  };
}
