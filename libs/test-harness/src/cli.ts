import { execFile } from 'node:child_process';
import { cleanEnv, COMMAND } from './paths';

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface CliOptions {
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string;
}

/** Runs the built `penstock` command to its end. */
export function runCli(args: string[], { cwd, env, stdin }: CliOptions = {}): Promise<CliResult> {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...cleanEnv(), ...env } };
    const child = execFile(process.execPath, [COMMAND, ...args], options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin?.end(stdin);
  });
}
