// Takes a fresh clone to where it can run: dependencies, the build, and the system programs.
// It needs nothing but Node, and skips what is already done.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const STAMP = 'node_modules/.penstock-lock-hash';

function run(command, args, { quiet = false } = {}) {
  const { status, stdout, stderr } = spawnSync(command, args, {
    stdio: quiet ? 'pipe' : 'inherit',
    encoding: 'utf8',
  });
  if (status === 0) return;
  console.error(stdout ?? '', stderr ?? '', `\n${command} ${args.join(' ')} failed.`);
  process.exit(status ?? 1);
}

const lockHash = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== lockHash) {
  console.log('Installing dependencies…');
  // Every native tool here ships as a prebuilt package, so none needs its install script.
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
  writeFileSync(STAMP, lockHash);
}

console.log('Building…');
run('npm', ['run', 'build'], { quiet: true });
run(process.execPath, ['dist/penstock.js', 'setup']);
