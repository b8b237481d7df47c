import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { StackError } from '../errors';
import { installationsOf, toolsFolder, type Installation, type Program } from './locate';

/** Says where a program is, and first installs it if it is missing. */
export function ensureInstalled(program: Program, say: (line: string) => void): Installation {
  if (installationsOf(program).length === 0) {
    say(`${program.name} is missing. Installing it…`);
    install(program);
  }
  const [found] = installationsOf(program);
  if (!found) throw byHand(program, 'The packaged version is too old, or does not run.');
  say(`${program.name} ${found.version.join('.')} is in ${found.folder}`);
  return found;
}

function install(program: Program): void {
  if (existsSync('/usr/bin/apt-get')) unpackFromApt(program);
  else if (spawnSync('brew', ['--version']).status === 0) {
    run(program, 'brew', ['install', program.brewFormula]);
  } else throw byHand(program, 'This computer has neither apt nor Homebrew.');
}

/**
 * Downloads a package, with the dependencies that the system lacks, and unpacks them into a folder
 * of ours. That needs no root, changes nothing in the system, and starts no system service.
 */
function unpackFromApt(program: Program): void {
  const tools = toolsFolder();
  mkdirSync(tools, { recursive: true });
  const work = mkdtempSync(join(tools, 'download-'));
  try {
    chmodSync(work, 0o755);
    for (const folder of ['lists/partial', 'archives/partial', 'root']) {
      mkdirSync(join(work, folder), { recursive: true });
    }
    const settings = [
      `Dir::State::Lists=${work}/lists`,
      `Dir::Cache=${work}`,
      'Debug::NoLocking=1',
    ];
    const options = settings.flatMap((each) => ['-o', each]);
    // One unreachable source fails the update, though the others may have the package.
    spawnSync('apt-get', [...options, 'update']);
    const download = [
      'install',
      '--download-only',
      '--reinstall',
      '--no-install-recommends',
      '--yes',
    ];
    run(program, 'apt-get', [...options, ...download, program.aptPackage]);

    const archives = readdirSync(join(work, 'archives')).filter((name) => name.endsWith('.deb'));
    for (const name of archives) {
      run(program, 'dpkg', ['--extract', join(work, 'archives', name), join(work, 'root')]);
    }
    // Another setup may have finished meanwhile.
    if (installationsOf(program).length > 0) return;
    const target = join(tools, program.aptPackage);
    rmSync(target, { recursive: true, force: true });
    renameSync(join(work, 'root'), target);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

function run(program: Program, command: string, args: string[]): void {
  const { status, stderr, error } = spawnSync(command, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  if (status !== 0) throw byHand(program, `${command} failed: ${error?.message ?? stderr.trim()}`);
}

function byHand({ name, oldest, executable }: Program, cause: string): StackError {
  const remedy = `Install ${name} ${oldest.join('.')} or later, and put ${executable} on the PATH.`;
  return new StackError(`${cause}\n${remedy}`);
}
