import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { cleanEnv } from '@penstock/test-harness';

const { PACKAGE_PROJECTS } = process.env;
if (!PACKAGE_PROJECTS) throw new Error('Run these tests with: npm run test:package');

/** What `./run` has made with `npm init` and `npm install`, outside the checkout. */
export const PROJECTS = ['tarball', 'git'].map((source) => {
  const folder = join(PACKAGE_PROJECTS, source);
  return { source, folder, installed: join(folder, 'node_modules/penstock') };
});

export function runIn(cwd: string, program: string, args: string[]) {
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(program, args, { cwd, env: cleanEnv() }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
}
