import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { StackError } from '../errors';
import { run, unpackFromApt } from './apt';
import { installationsOf, unpackedName, type Installation, type Program } from './locate';

/** Says where a program is, and first installs it if it is missing. */
export function ensureInstalled(program: Program, say: (line: string) => void): Installation {
  if (installationsOf(program).length === 0) {
    say(`${program.name} is missing. Installing it…`);
    try {
      install(program);
    } catch (error) {
      throw error instanceof StackError ? byHand(program, error.message) : error;
    }
  }
  const [found] = installationsOf(program);
  if (!found) throw byHand(program, 'The packaged version is too old, or does not run.');
  say(`${program.name} ${found.version.join('.')} is in ${found.folder}`);
  return found;
}

function install(program: Program): void {
  if (existsSync('/usr/bin/apt-get')) {
    unpackFromApt(unpackedName(program), [program.aptPackage], {
      release: program.debianRelease,
      isThere: () => installationsOf(program).length > 0,
    });
  } else if (spawnSync('brew', ['--version']).status === 0) {
    run('brew', ['install', program.brewFormula]);
  } else throw new StackError('This computer has neither apt nor Homebrew.');
}

function byHand({ name, oldest, executable }: Program, cause: string): StackError {
  const advice = `Install ${name} ${oldest.join('.')} or later, and put ${executable} on the PATH.`;
  return new StackError(`${cause}\n${advice}`);
}
