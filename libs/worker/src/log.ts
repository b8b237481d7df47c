import { createLog, type Logger } from '@penstock/service-kit/telemetry/log';

export interface LogOptions {
  level: string;
  /** Lines for an author at a terminal, and not JSON. */
  isPlain: boolean;
}

export function createWorkerLog({ level, isPlain }: LogOptions): Logger {
  const destination = isPlain ? { write: writePlainly } : undefined;
  return createLog(level, destination).child({ service: 'penstock-worker' });
}

function writePlainly(line: string): void {
  const { msg, err, stack, pipeline, run_id: runId } = JSON.parse(line);
  const run = runId ? `${pipeline} ${runId}: ` : '';
  const text = `${run}${msg}${err ? `: ${err.message}` : ''}${stack ? `\n${stack}` : ''}`;
  // Nothing in it can move the cursor, recolour or reorder a terminal.
  process.stderr.write(
    `${text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '\ufffd')}\n`,
  );
}
