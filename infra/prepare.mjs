// Takes a fresh clone to where it can run: dependencies, the build, and the system programs.
// It needs nothing but Node, and skips what is already done. Name steps to run only those.
// It prints to standard error, since scripts read the tarball's name from `npm pack`'s output.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const STAMP = 'node_modules/.penstock-lock-hash';

function run(command, args, { quiet = false } = {}) {
  const { status, stdout, stderr } = spawnSync(command, args, {
    stdio: quiet ? 'pipe' : ['inherit', process.stderr, process.stderr],
    encoding: 'utf8',
  });
  if (status === 0) return;
  console.error(stdout ?? '', stderr ?? '', `\n${command} ${args.join(' ')} failed.`);
  process.exit(status ?? 1);
}

function install() {
  const lockHash = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === lockHash) return;
  console.error('Installing dependencies…');
  // Every native tool here ships as a prebuilt package, so none needs its install script.
  // `npm pack --dry-run` hands its flag down to this call, and still has to build.
  run('npm', [
    'ci',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--no-dry-run',
  ]);
  writeFileSync(STAMP, lockHash);
}

/** The protos' code, which a build makes too. Nx skips it when no proto has changed. */
function generate() {
  run('npx', ['nx', 'run', 'api:generate'], { quiet: true });
}

function build() {
  console.error('Building…');
  run('npm', ['run', 'build'], { quiet: true });
}

function setup() {
  run(process.execPath, ['dist/penstock.js', 'setup']);
}

const steps = { install, generate, build, setup };
const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : ['install', 'build', 'setup']) steps[name]();
