import { execFile } from 'node:child_process';
import { lstat, mkdtemp, readdir, realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** In a container that restarts, a process often has the id of the one that crashed. */
const STARTED_AT = Math.round(performance.timeOrigin);

const FOLDER_NAME = /^penstock-checkout-(\d+)-(\d+)-/;

/** Makes a folder for a checkout. It first removes those that processes have left behind as they ended. */
export async function createFolder(parent: string): Promise<string> {
  for (const name of await readdir(parent)) {
    const [, pid, startedAt] = FOLDER_NAME.exec(name) ?? [];
    if (pid && hasEnded(Number(pid), Number(startedAt))) {
      await removeFolder(join(parent, name)).catch(() => {});
    }
  }
  return realpath(await mkdtemp(join(parent, `penstock-checkout-${process.pid}-${STARTED_AT}-`)));
}

/** A command may have left folders that are read-only, as Go's module cache is. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = () => rm(folder, { recursive: true, force: true });
  await remove().catch(async (error: unknown) => {
    // Below the folder that it is given, `chmod` follows no link.
    if (!(await lstat(folder)).isDirectory()) throw error;
    await promisify(execFile)('chmod', ['-R', 'u+rwX', folder]).catch(() => {});
    await remove();
  });
}

function hasEnded(pid: number, startedAt: number): boolean {
  if (pid === process.pid) return startedAt !== STARTED_AT;
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return Object(error).code === 'ESRCH';
  }
}
