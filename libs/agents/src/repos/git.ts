import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const BOM = '\ufeff';

const IDENTITY = {
  GIT_AUTHOR_NAME: 'Penstock',
  GIT_AUTHOR_EMAIL: 'penstock@localhost',
  GIT_COMMITTER_NAME: 'Penstock',
  GIT_COMMITTER_EMAIL: 'penstock@localhost',
};

export interface GitOptions {
  env?: Record<string, string>;
  input?: string | Uint8Array;
  signal?: AbortSignal | undefined;
  timeoutMs?: number;
  /** More output than this fails the command. */
  mostBytes?: number;
}

/** Runs git in a folder, and gives what it has printed. Its error has the exit `code` and `stderr`. */
export async function runGit(
  folder: string,
  args: string[],
  options: GitOptions = {},
): Promise<Buffer> {
  const { env, input = '', signal, timeoutMs = 60_000, mostBytes = Infinity } = options;
  const running = promisify(execFile)('git', args, {
    cwd: folder,
    env: { ...IDENTITY, ...process.env, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C', ...env },
    encoding: 'buffer',
    timeout: timeoutMs,
    maxBuffer: mostBytes,
    signal,
  });
  running.child.stdin?.on('error', () => {}).end(input);
  return (await running).stdout;
}

/** What git has said of its failure. */
export function complaintOf(error: unknown): string {
  const { stderr = '', message } = Object(error);
  return (String(stderr).trim() || String(message)).slice(-2000);
}

/** For a command that says "none" with the exit code 1, as `grep` and `check-ignore` do. */
export function noneAsEmpty(error: { code?: unknown }): string {
  if (error.code === 1) return '';
  throw error;
}

/** A model or a review sees neither line endings nor a byte order mark, so an edit changes neither. */
export function savedLike(former: string, text: string): string {
  const mark = former.startsWith(BOM) && !text.startsWith(BOM) ? BOM : '';
  return mark + (/^[^\n]*\r\n/.test(former) ? text.replace(/\r?\n/g, '\r\n') : text);
}
